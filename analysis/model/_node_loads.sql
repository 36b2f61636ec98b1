-- What each pod held of its node. A share or a partition counts as that much of the GPU that it is `part_of`.
CREATE TABLE _node_loads AS
SELECT job, node, resource, quantity, bound_s AS from_s, coalesce(ended_s, 'inf') AS to_s,
    CASE WHEN preempted THEN deleting_s END AS preempted_s, NULL AS part_of
FROM pods JOIN _node_demands USING (shape)
WHERE bound_s IS NOT NULL AND (resource <> gpu() OR uid NOT IN (SELECT uid FROM _fractions))
UNION ALL
SELECT job, node, gpu(), max(quantity / capacity), from_s, coalesce(to_s, 'inf'), NULL, gpu
FROM gpu_parts
WHERE NOT whole AND quantity > 0
GROUP BY job, pod, node, gpu, from_s, to_s;
