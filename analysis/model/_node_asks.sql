-- The slices of waits in which nodes had to have room. Those that asked for the same at one instant have one `ask`.
CREATE TABLE _node_asks AS
WITH picked AS (
    SELECT DISTINCT ON (id) id, node_labels, tolerations, picks_nodes FROM _wait_flavors
    WHERE suits AND short IS NULL
    ORDER BY of_gpus DESC, picks_nodes, flavor
)
SELECT id, t_s, a.shape, a.pods, gang, planned, gpu_share,
    [list_concat(term, _requirements(node_labels)) FOR term IN node_terms] AS terms,
    list_concat(s.tolerations, p.tolerations) AS tolerations,
    coalesce(together, CASE topology WHEN 'rack' THEN 'stormgpu.io/rack' WHEN 'node' THEN 'kubernetes.io/hostname' END)
        AS domain_key,
    hash(placement, node_labels, p.tolerations, domain_key, planned) AS reach,
    hash(t_s, a.shape, a.pods, gang, gpu_share, reach) AS ask
FROM _wait_asks a JOIN _wait_slices USING (id) JOIN shapes s ON s.shape = a.shape LEFT JOIN picked p USING (id)
ANTI JOIN _full_quotas USING (id)
WHERE NOT (kept_out AND trait('reserves_quota')) OR picks_nodes;
