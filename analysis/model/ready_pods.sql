/** ready_pods: A stretch in which a pod was Ready, and had not been told to stop.
  uid, node, from_s, to_s: Which, where and when. `to_s` is NULL if it lasted to the end.
*/
CREATE VIEW ready_pods AS
SELECT uid, node, t_s AS from_s, lead(t_s) OVER (PARTITION BY node, uid ORDER BY rv, t_s) AS to_s
FROM (
    SELECT uid, node, t_s, rv, ready AND NOT (deleting OR ended) AS serving FROM _pod_events
    QUALIFY serving <> lag(serving, 1, false) OVER (PARTITION BY node, uid ORDER BY rv, t_s)
)
QUALIFY serving;
