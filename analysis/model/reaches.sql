/** reaches: A node that jobs of `unplaced` could use: it is large enough, and their selectors and tolerations allow it.
  reach, node: Which.
  node_group: The same for nodes that the same jobs could use.
*/
CREATE TABLE reaches AS
WITH classes AS (
    SELECT reach, any_value(s.gpus // s.pods) AS gpus, any_value(shape) AS shape
    FROM (SELECT DISTINCT job, reach FROM unplaced) JOIN job_specs s USING (job)
    GROUP BY reach
),
-- The taints that come and go with a node's health are in `node_states`.
lasting AS (
    SELECT node, [t FOR t IN arg_max(taints, (from_s, coalesce(to_s, 'inf')))
        IF NOT starts_with(t.key, 'node.kubernetes.io/')] AS taints
    FROM node_settings
    GROUP BY node
)
SELECT reach, node, bit_xor(reach) OVER (PARTITION BY node) AS node_group
FROM classes c LEFT JOIN (SELECT shape, node_terms, tolerations FROM shapes) USING (shape)
CROSS JOIN (FROM nodes JOIN lasting USING (node)) n
WHERE selected AND n.gpus >= c.gpus
    AND (shape IS NULL OR (selects_node(node_terms, node, labels) AND len(untolerated(taints, tolerations)) = 0));
