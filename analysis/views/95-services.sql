-- Each step of a service's demand that came before the end.
CREATE VIEW _demands AS
SELECT service, start_s + step.at_s AS from_s,
    lead(from_s, 1, end_s()) OVER (PARTITION BY service ORDER BY step.at_s) AS to_s, step.demand AS demand, fewest, most,
    CASE step.at_s WHEN 0 THEN initial END AS initial, target,
    least(most, greatest(fewest, ceil(step.demand / target - 1e-9)))::BIGINT AS needed
FROM (SELECT *, unnest(steps) AS step FROM _services)
WHERE start_s + step.at_s < end_s();

CREATE VIEW _deployments AS
SELECT name AS service, t_s, resource_version AS rv,
    CASE type WHEN 'DELETED' THEN 0 ELSE CAST(object ->> '$.spec.replicas' AS BIGINT) END AS wanted
FROM events
WHERE kind = 'Deployment' AND t_s <= end_s() AND _owned(namespace, name) AND name IN (SELECT service FROM _services);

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
    FROM _pod_events JOIN (SELECT uid, ended_s FROM _pods WHERE ended_rv IS NULL AND ended_s IS NOT NULL) USING (uid)
    WHERE service IS NOT NULL
    GROUP BY service, uid, ended_s
),
changes AS (
    SELECT service, t_s, placed - lag(placed, 1, 0) OVER w AS placed, running - lag(running, 1, 0) OVER w AS running,
        greatest(0, restarts - lag(restarts, 1, 0) OVER w) AS restarts, 0 AS wanted
    FROM states
    WINDOW w AS (PARTITION BY uid ORDER BY rv)
    UNION ALL
    SELECT service, t_s, 0, 0, 0, wanted - lag(wanted, 1, 0) OVER (PARTITION BY service ORDER BY rv) FROM _deployments
),
moments AS (
    SELECT service, t_s, sum(placed) AS placed, sum(running) AS running, sum(restarts) AS restarts, sum(wanted) AS wanted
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

/** scalings: A step of demand that the replicas then running did not suit.
  service, t_s, demand: The step.
  direction: `up` or `down`.
  running, needed: The replicas before it, and those that it takes.
  decided_s: When the Deployment first asked for a number that suits it.
  scaled_s: When just those first ran. NULL if the next step or the end came first.
  seconds: The time to scale, or so far a lower bound.
*/
CREATE VIEW scalings AS
WITH judged AS (
    SELECT d.*, r.from_s AS at_s, running, wanted,
        -- The HPA leaves alone a number of replicas whose load is within a tenth of the target.
        wanted = d.needed
            OR (wanted BETWEEN fewest AND most AND abs(d.demand - wanted * target) <= 0.1 * wanted * target + 1e-9)
            AS suits
    FROM _demands d JOIN replicas r ON r.service = d.service AND r.from_s >= d.from_s AND r.from_s < d.to_s
),
steps AS (
    SELECT service, from_s AS t_s, to_s, demand, needed, initial, arg_min(running, at_s) AS before,
        min(at_s) FILTER (suits) AS decided_s, min(at_s) FILTER (suits AND running = wanted) AS scaled_s
    FROM judged
    GROUP BY service, from_s, to_s, demand, needed, initial
)
SELECT service, t_s, demand, CASE WHEN coalesce(initial, before) > needed THEN 'down' ELSE 'up' END AS direction,
    before AS running, needed, decided_s, scaled_s, coalesce(scaled_s, to_s) - t_s AS seconds
FROM steps
WHERE scaled_s IS DISTINCT FROM t_s
ORDER BY service, t_s;

-- What a check of replicas looks at.
CREATE VIEW _selected_replicas AS FROM replicas WHERE _selects('service', service) AND _in_time(from_s, to_s);
