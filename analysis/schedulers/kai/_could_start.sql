WITH room AS (
    SELECT job, bool_or(exceeds(lacking, least(maximum, CASE WHEN protected THEN nominal END))) FILTER (to_s IS NULL)
            AS hopeless,
        max(coalesce(to_s, 'inf')) FILTER (exceeds(used + lacking, maximum)
            OR (protected AND exceeds(kept + lacking, nominal))) AS full_s,
        -- Older runs kept no word of the shares of GPUs that other people's pods hold.
        bool_or(least(maximum, CASE WHEN protected THEN nominal END) IS NOT NULL AND account IN (
            SELECT account FROM _kai_tree JOIN _kai_pods USING (queue) WHERE NOT _owned(namespace, pod)
        )) AS shared
    FROM _kai_waiting JOIN _kai_tree USING (queue) JOIN _kai_levels USING (account, resource)
    GROUP BY job
),
leaves AS (
    SELECT account AS queue, min(from_s) AS opened_s FROM _kai_queues
    WHERE account NOT IN (SELECT account FROM _kai_tree WHERE account <> queue)
    GROUP BY account
    HAVING count(*) > count(to_s)
)
SELECT job, made_s AS asked_s, greatest(made_s, full_s, opened_s) AS since_s, NULL AS problem,
    CASE
        WHEN opened_s IS NULL THEN 'its queue takes no jobs'
        WHEN r.hopeless THEN 'it asks for more than its queue can ever have'
        WHEN full_s = 'inf' THEN 'its quota has no room for it'
    END AS obstacle, opened_s IS NULL OR r.hopeless AS hopeless,
    CASE WHEN full_s = 'inf' AND NOT r.hopeless THEN made_s END AS preempt_s,
    CASE WHEN shared THEN 'nodes have room, but others count against the limits of its queue' END AS unjudged,
    true AS placed
FROM (SELECT DISTINCT job, queue, made_s FROM _kai_waiting) LEFT JOIN room r USING (job) LEFT JOIN leaves USING (queue)
UNION ALL BY NAME
SELECT job, greatest(max(p.created_s), max(gone_s)) AS asked_s, asked_s AS since_s, 'its pods have no PodGroup' AS problem
FROM _pods p LEFT JOIN (SELECT namespace, workload, gone_s FROM _kai_groups) g
    ON g.namespace = p.namespace AND g.workload = p.pod_group
WHERE scheduler_name = 'kai-scheduler' AND bound_s IS NULL AND stopped_s IS NULL
    AND (workload IS NULL OR gone_s IS NOT NULL)
GROUP BY job;
