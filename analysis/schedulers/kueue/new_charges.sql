-- What was reserved before we looked may have been within the limits of its time.
WITH reserved AS (
    SELECT row_number() OVER (ORDER BY from_rv, flavor, resource) AS id, job, from_s AS t_s, from_rv AS rv, queue,
        flavor,
        resource, quantity
    FROM _kueue_holdings
    WHERE begins AND NOT (is_shared() AND from_s <= start_s())
),
-- Where no queue ever goes past its nominal quota, no limit can be broken.
contested AS (
    FROM reserved SEMI JOIN (
        FROM (SELECT queue, flavor, resource, max(used) AS used FROM _kueue_usage GROUP BY ALL)
        JOIN _kueue_tree USING (queue, flavor, resource)
        WHERE exceeds(used, nominal)
    ) USING (flavor, resource)
),
held AS (
    SELECT id, u.queue, used
    FROM (
        SELECT id, rv, q.* FROM contested
            JOIN (SELECT DISTINCT queue, flavor, resource FROM _kueue_usage) q USING (flavor, resource)
    ) c
    ASOF JOIN _kueue_usage u ON u.queue = c.queue AND u.flavor = c.flavor AND u.resource = c.resource AND u.rv <= c.rv
)
SELECT CASE WHEN is_recording() THEN queue ELSE _unprefixed(queue) END AS tenant, queue AS account, t_s, rv,
    job AS charged, job, member AS limited_by, resource, flavor, quantity, used AS total, most AS maximum,
    -- A list brings the totals up to date, but not their order.
    EXISTS (FROM gaps g WHERE g.kind IN ('Workload', 'ClusterQueue', 'Cohort') AND g.from_s <= t_s + skew_s()) AS in_gap
FROM reserved LEFT JOIN _kueue_overdrafts('contested', 'held', skew_s()) USING (id);
