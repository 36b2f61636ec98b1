-- Jobs that cannot be preempted must together stay within their queue's own quota.
WITH asked AS (
    SELECT job, queue, resource, sum(quantity) AS lacking, min(created_s) AS since_s,
        max(least(bound_s, stopped_s, end_s())) AS until_s
    FROM _kai_pods JOIN _kai_demands USING (uid)
    WHERE protected AND least(bound_s, stopped_s, end_s()) > created_s + 1
    GROUP BY ALL
)
SELECT job, greatest(from_s, since_s) AS from_s, least(to_s, until_s) AS to_s, 'quota' AS cause, quota, resource,
    'a job that cannot be preempted may not go beyond that quota' AS detail,
    (
        SELECT arg_max(c.job, (c.quantity, -c.from_s)) FROM _kai_charges c
        WHERE c.protected AND c.account = l.account AND c.resource = l.resource AND c.job <> a.job
            AND c.from_s <= l.from_s AND coalesce(c.stopped_s, 'inf') > l.from_s
    ) AS holder
FROM asked a JOIN _kai_tree USING (queue) JOIN _kai_levels l USING (account, resource)
WHERE exceeds(kept + lacking, nominal) AND l.from_s < until_s AND coalesce(l.to_s, 'inf') > since_s
UNION ALL BY NAME
SELECT job, created_s AS from_s, coalesce(opened_s, 'inf') AS to_s, 'quota' AS cause, 'Queue ' || queue AS quota,
    'that queue was missing' AS detail
FROM _kai_groups LEFT JOIN (SELECT account AS queue, min(from_s) AS opened_s FROM _kai_queues GROUP BY ALL) USING (queue)
WHERE created_s < coalesce(opened_s, 'inf');
