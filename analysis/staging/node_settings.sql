/** node_settings: What decides who may use a node, over a stretch of time. A deleted node has none.
  node: Its name.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  ready, silent: Its Ready condition is True, or Unknown.
  cordoned, labels: The rest of its state.
  taints: A list of those that keep pods off. A cordon is among them.
*/
CREATE TABLE node_settings AS
SELECT node, t_s AS from_s, lead(t_s) OVER (PARTITION BY node ORDER BY rv, t_s) AS to_s, ready, silent,
    cordoned, labels,
    taints || [{'key': 'node.kubernetes.io/unschedulable', 'value': NULL, 'effect': 'NoSchedule'}][:cordoned::INT]
        AS taints
FROM (
    SELECT *, hash(gone, ready, silent, cordoned, labels, taints) AS state FROM _node_events
    QUALIFY state IS DISTINCT FROM lag(state) OVER (PARTITION BY node ORDER BY rv, t_s)
)
QUALIFY NOT gone;
