-- What a queue holds, in all and for jobs that cannot be preempted, from each change of that or of the queue.
CREATE TABLE _kai_levels AS
WITH steps AS (
    SELECT account, resource, unnest([from_s, stopped_s]) AS t_s, unnest([from_rv, until_rv]) AS rv,
        unnest([quantity, -quantity]) AS step, protected
    FROM _kai_charges
    UNION ALL
    SELECT account, resource, from_s, from_rv, 0, false FROM _kai_queues
    WHERE resource = gpu() OR coalesce(maximum, nominal) IS NOT NULL OR (account, resource) IN (
        SELECT (account, resource) FROM _kai_charges)
),
levels AS (
    SELECT account, resource, t_s, lead(t_s) OVER w AS next_s, max(max(rv)) OVER w AS rv, sum(sum(step)) OVER w AS used,
        sum(sum(step * protected::INT)) OVER w AS kept
    FROM steps
    WHERE t_s IS NOT NULL
    GROUP BY account, resource, t_s
    WINDOW w AS (PARTITION BY account, resource ORDER BY t_s)
)
SELECT quota, l.account, tenant, parent, l.resource, flavor, t_s AS from_s, least(next_s, q.to_s) AS to_s,
    rv AS from_rv, maximum, nominal, used, kept
FROM levels l
ASOF JOIN (FROM _kai_queues WHERE to_s IS DISTINCT FROM from_s) q
    ON q.account = l.account AND q.resource = l.resource AND q.from_s <= l.t_s
WHERE t_s < coalesce(q.to_s, 'inf');
