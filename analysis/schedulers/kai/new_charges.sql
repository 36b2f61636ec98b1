-- Jobs that cannot be preempted must also stay within the quota.
WITH all_charges AS (
    FROM _kai_charges
    UNION ALL
    SELECT * REPLACE (quota || ', for jobs that cannot be preempted' AS quota) FROM _kai_charges
    WHERE always_protected
),
all_limits AS (
    FROM _kai_queues
    UNION ALL
    SELECT * REPLACE (quota || ', for jobs that cannot be preempted' AS quota, nominal AS maximum) FROM _kai_queues
)
SELECT c.* REPLACE (queue AS account, q.tenant AS tenant)
FROM _against_limits('all_charges', 'all_limits', 'Queue') c
JOIN (SELECT job, any_value(queue) AS queue FROM _kai_groups GROUP BY job) USING (job)
JOIN (SELECT account AS queue, any_value(tenant) AS tenant FROM _kai_queues GROUP BY account) q USING (queue);
