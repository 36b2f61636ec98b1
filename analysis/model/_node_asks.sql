-- The slices of waits in which nodes had to have room. Those that asked for the same at one instant have one `ask`.
CREATE TABLE _node_asks AS
WITH picked AS (
    SELECT DISTINCT ON (id) id, node_labels, tolerations, picks_nodes FROM _wait_flavors
    WHERE suits AND short IS NULL
    ORDER BY of_gpus DESC, picks_nodes, flavor
),
-- A larger pod of the same gang that goes to the same nodes takes the place of so many smaller ones.
multiples AS (
    SELECT small, large, min(floor(coalesce(l.quantity, 0) / s.quantity + 1e-9)) AS times
    FROM (
        SELECT DISTINCT a.shape AS small, b.shape AS large
        FROM (FROM _wait_asks JOIN shapes USING (shape)) a JOIN (FROM _wait_asks JOIN shapes USING (shape)) b
            USING (id, placement)
        WHERE a.shape <> b.shape
    )
    JOIN _node_demands s ON s.shape = small AND s.resource <> 'pods'
    LEFT JOIN _node_demands l ON l.shape = large AND l.resource = s.resource
    GROUP BY small, large
),
asks AS (
    SELECT id, shape, pods + more AS pods, gang + more AS gang
    FROM (
        SELECT *, (
            SELECT coalesce(sum(b.pods * times), 0)::BIGINT
            FROM _wait_asks b JOIN multiples ON large = b.shape JOIN _wait_slices w USING (id)
            WHERE b.id = a.id AND small = a.shape AND mixed AND needed >= w.pods
        ) AS more
        FROM _wait_asks a
    )
)
SELECT id, t_s, a.shape, a.pods, gang, planned, gpu_share,
    [list_concat(term, _requirements(node_labels)) FOR term IN node_terms] AS terms,
    list_concat(s.tolerations, p.tolerations) AS tolerations,
    coalesce(together, CASE topology WHEN 'rack' THEN 'stormgpu.io/rack' WHEN 'node' THEN 'kubernetes.io/hostname' END)
        AS domain_key,
    hash(placement, node_labels, p.tolerations, domain_key, planned) AS reach,
    hash(t_s, a.shape, a.pods, gang, gpu_share, reach) AS ask
FROM asks a JOIN _wait_slices USING (id) JOIN shapes s ON s.shape = a.shape LEFT JOIN picked p USING (id)
ANTI JOIN _full_quotas USING (id)
WHERE NOT (kept_out AND trait('reserves_quota')) OR picks_nodes;
