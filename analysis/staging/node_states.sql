/** node_states: A node over a stretch of time.
  node: Its name.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  ready: Its Ready condition is True.
  schedulable: It is not cordoned, and has no taint that keeps the run's pods off, but those of its simulated pool.
  gpus: Allocatable GPUs.
  dead: It is tainted not-ready or unreachable, or deleted.
  from_rv: The version at which the stretch began.
*/
CREATE TABLE node_states AS
WITH offers AS (FROM node_offers WHERE resource = gpu()),
borne AS (
    SELECT [
        from_json(t, '{"key": "VARCHAR", "operator": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}')
        FOR t IN list_concat(_manifest('cluster.tolerations[*]'),
            CASE WHEN getvariable('simulated') THEN _manifest('profile.nodes[*].taints[*]') END)
    ] AS tolerations
),
own AS (
    SELECT node, t_s, rv, ready, gone,
        NOT (gone OR cordoned) AND len(untolerated(taints, tolerations)) = 0 AS schedulable,
        -- Pods tolerate these taints' NoExecute form for a while, and it can outlast the node's recovery.
        gone OR list_contains([
            t.effect = 'NoSchedule' OR NOT ready
            FOR t IN taints IF t.key IN ('node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable')
        ], true) AS dead,
        lead(t_s, 1, 'inf') OVER (PARTITION BY node ORDER BY rv, t_s) AS next_s
    FROM _node_events CROSS JOIN borne
),
-- A slice changes a node's GPUs with no event of the node.
moments AS (
    FROM own
    UNION ALL
    SELECT s.* REPLACE (o.from_s AS t_s)
    FROM own s JOIN offers o ON o.node = s.node AND s.t_s < o.from_s AND o.from_s < s.next_s
),
changes AS (
    SELECT m.*, CASE WHEN gone THEN 0 ELSE coalesce(o.quantity, 0)::BIGINT END AS gpus,
        hash(ready, schedulable, gpus, dead) AS state
    FROM moments m LEFT JOIN offers o ON o.node = m.node AND o.from_s <= m.t_s AND m.t_s < coalesce(o.to_s, 'inf')
    QUALIFY state IS DISTINCT FROM lag(state) OVER (PARTITION BY m.node ORDER BY rv, t_s)
)
SELECT node, t_s AS from_s, lead(t_s) OVER (PARTITION BY node ORDER BY rv, t_s) AS to_s, ready, schedulable, gpus, dead,
    rv AS from_rv
FROM changes
ORDER BY node, rv, t_s;
