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
