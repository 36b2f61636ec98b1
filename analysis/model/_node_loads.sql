-- What each pod held of its node. A share or a partition counts as that much of a GPU.
CREATE TABLE _node_loads AS
SELECT job, node, resource, quantity, bound_s AS from_s, coalesce(ended_s, 'inf') AS to_s
FROM pods JOIN _node_demands USING (shape)
WHERE bound_s IS NOT NULL AND (resource <> gpu() OR uid NOT IN (SELECT uid FROM _fractions))
UNION ALL
SELECT job, node, gpu(), max(quantity / capacity), from_s, coalesce(to_s, 'inf')
FROM gpu_parts
WHERE NOT whole AND quantity > 0
GROUP BY job, pod, node, gpu, from_s, to_s;
