/** replicas: A service, from one change to the next.
  service: Which.
  from_s, to_s: The stretch.
  demand, needed: The load on it, and the replicas that this takes at its target, within its limits.
  wanted: The replicas that its Deployment asks for.
  running: Those that are Ready, and have not been told to stop.
  starting: Those that have a node and are not Ready: slow, crashed or cut off.
  pending: Those that are wanted and have no node, or do not exist.
  restarts: How often its containers have restarted so far.
*/
CREATE VIEW replicas AS
WITH states AS (
    SELECT service, uid, t_s, rv, (node IS NOT NULL AND NOT ended AND NOT deleting)::INT AS placed,
        placed * ready::INT AS running, coalesce(restarts, 0) AS restarts
    FROM _pod_events
    WHERE service IS NOT NULL
    UNION ALL
    SELECT service, uid, ended_s, 2 ** 62, 0, 0, max(restarts)
    FROM _pod_events JOIN (SELECT uid, ended_s FROM pods WHERE ended_rv IS NULL AND ended_s IS NOT NULL) USING (uid)
    WHERE service IS NOT NULL
    GROUP BY service, uid, ended_s
),
changes AS (
    SELECT service, t_s, placed - lag(placed, 1, 0) OVER w AS placed, running - lag(running, 1, 0) OVER w AS running,
        greatest(0, restarts - lag(restarts, 1, 0) OVER w) AS restarts, 0 AS wanted
    FROM states
    WINDOW w AS (PARTITION BY uid ORDER BY rv)
    UNION ALL
    SELECT service, t_s, 0, 0, 0, wanted - lag(wanted, 1, 0) OVER (PARTITION BY service ORDER BY rv) FROM deployments
),
moments AS (
    SELECT service, t_s, sum(placed) AS placed, sum(running) AS running, sum(restarts) AS restarts,
        sum(wanted) AS wanted
    FROM (
        FROM changes c WHERE c.placed <> 0 OR c.running <> 0 OR c.restarts <> 0 OR c.wanted <> 0
        UNION ALL
        SELECT service, from_s, 0, 0, 0, 0 FROM _demands
    )
    GROUP BY service, t_s
),
levels AS (
    SELECT service, t_s AS from_s, lead(t_s, 1, end_s()) OVER w AS to_s, sum(wanted) OVER w::BIGINT AS wanted,
        sum(running) OVER w::BIGINT AS running, sum(placed) OVER w::BIGINT AS placed,
        sum(restarts) OVER w::BIGINT AS restarts
    FROM moments
    WINDOW w AS (PARTITION BY service ORDER BY t_s)
)
SELECT l.service, l.from_s, l.to_s, demand, needed, wanted, running, placed - running AS starting,
    greatest(0, wanted - placed) AS pending, restarts
FROM levels l ASOF LEFT JOIN _demands d ON d.service = l.service AND d.from_s <= l.from_s
WHERE l.from_s < l.to_s
ORDER BY l.service, l.from_s;
