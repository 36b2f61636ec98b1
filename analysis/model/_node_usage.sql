-- What pods held on the nodes of `_candidates`, from each change to the next. Room that is kept for a pod counts.
CREATE TABLE _node_usage AS
WITH spans AS (
    SELECT uid, coalesce(node, nominated) AS node, shape, coalesce(bound_s, nominated_s) AS from_s, ended_s AS to_s
    FROM pods
    WHERE coalesce(node, nominated) IN (SELECT node FROM _candidates)
),
-- A GPU is taken while any part of it is. A claim for a share may also get one that cannot be shared.
split AS (
    SELECT node, t_s, taken - lag(taken, 1, 0) OVER (PARTITION BY node, gpu ORDER BY t_s) AS step
    FROM (
        SELECT node, gpu, t_s, sign(sum(sum(step)) OVER (PARTITION BY node, gpu ORDER BY t_s)) AS taken
        FROM (
            SELECT node, gpu, unnest([from_s, to_s]) AS t_s, unnest([1, -1]) AS step
            FROM (
                SELECT node, gpu, from_s, to_s FROM gpu_parts WHERE NOT whole
                UNION ALL
                SELECT node, device, allocated_s, released_s FROM allocations SEMI JOIN devices USING (node, device)
                WHERE NOT shared AND pod_uid IN (SELECT uid FROM pods WHERE gpus = 0)
            )
        )
        WHERE t_s IS NOT NULL
        GROUP BY node, gpu, t_s
    )
)
SELECT node, resource, t_s AS from_s, lead(t_s, 1, 'inf') OVER w AS to_s, sum(sum(step)) OVER w AS used
FROM (
    SELECT node, resource, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step
    FROM spans JOIN _node_demands USING (shape)
    WHERE resource <> gpu() OR uid NOT IN (SELECT uid FROM _fractions)
    UNION ALL
    SELECT node, gpu(), t_s, step FROM split
)
WHERE t_s IS NOT NULL
GROUP BY node, resource, t_s
WINDOW w AS (PARTITION BY node, resource ORDER BY t_s);
