/** node_outages: A stretch in which a node could neither start nor stop a pod: it was silenced, NotReady or deleted.
  node, from_s, to_s: Which, and when. `to_s` is infinite if it lasted to the end.
*/
CREATE TABLE node_outages AS
SELECT node, from_s, coalesce(to_s, 'inf') AS to_s FROM node_states WHERE NOT ready
UNION ALL
SELECT target, injected_s, CASE WHEN over_s < end_s() THEN over_s ELSE 'inf' END
FROM fault_targets
WHERE component IS NULL AND disturbs(id, 'kubelet');
