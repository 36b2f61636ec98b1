-- What pods held on the nodes of `_candidates`, from each change to the next. Room that is kept for a pod counts.
CREATE TABLE _node_usage AS
WITH spans AS (
    SELECT coalesce(node, nominated) AS node, shape, coalesce(bound_s, nominated_s) AS from_s, ended_s AS to_s FROM pods
    WHERE coalesce(node, nominated) IN (SELECT node FROM _candidates)
)
SELECT node, resource, t_s AS from_s, lead(t_s, 1, 'inf') OVER w AS to_s, sum(sum(step)) OVER w AS used
FROM (SELECT node, resource, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step
    FROM spans JOIN demands USING (shape))
WHERE t_s IS NOT NULL
GROUP BY node, resource, t_s
WINDOW w AS (PARTITION BY node, resource ORDER BY t_s);
