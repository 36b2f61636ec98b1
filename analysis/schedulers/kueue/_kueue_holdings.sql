-- An amount that a Workload is charged, from one change of that to the next. One that is deactivated is charged
-- nothing.
CREATE TABLE _kueue_holdings AS
WITH changes AS (
    SELECT uid, job, nth, t_s, rv, listed, queue, sets, reclaimable, begins, reserved AND active AS held, vanished_s,
        hash(held, nth, queue, [(s.count, s.flavors, s.resourceUsage) FOR s IN sets], reclaimable) AS state
    FROM _kueue_workloads
    QUALIFY state IS DISTINCT FROM lag(state) OVER (PARTITION BY uid ORDER BY rv, t_s)
),
stretches AS (
    SELECT *, lead(rv) OVER w AS until_rv, coalesce(lead(t_s) OVER w, vanished_s) AS to_s
    FROM changes
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    QUALIFY held
)
SELECT uid, job, nth, queue, s.flavors[resource] AS flavor, resource, t_s AS from_s, rv AS from_rv, until_rv, to_s,
    begins, listed,
    sum(_quantity(s.resourceUsage[resource]) / greatest(1, s.count) * _kueue_pods_charged(s, reclaimable)) AS quantity
FROM (SELECT *, unnest(map_keys(s.resourceUsage)) AS resource FROM (SELECT *, unnest(sets) AS s FROM stretches))
GROUP BY ALL
HAVING quantity > 0;
