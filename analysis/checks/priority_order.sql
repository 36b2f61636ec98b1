/*
summary: No job is given GPUs while one of higher priority, that needs no more, has long been waiting in its queue.
violation: jobs went ahead of higher ones that would have fitted in their place
role: invariant
reads: [Job, Pod]
promise: priority_order
options: {within: duration}
*/
SET VARIABLE within_s = coalesce(CAST(_option('within') AS DOUBLE), 5);

-- kube-scheduler has one queue for all. Unasked, Kueue is held to this only in strict queues.
CREATE TABLE sized AS
SELECT job, CASE WHEN _queued() THEN tenant ELSE '' END AS queue, priority, rank, needed, gpus // pods AS gpus_each,
    cpu_milli, memory_bytes, models, topology
FROM _job_specs
WHERE load IS NOT NULL AND NOT _altered(job) AND (
    getvariable('scheduler') <> 'kueue' OR NOT _promised('priority_order')
    OR json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".order') = 'strict'
);

CREATE TABLE contests AS
WITH waiting AS (
    SELECT job, from_s, coalesce(to_s, end_s()) AS to_s FROM _in_line
    -- Volcano promises nothing of jobs that it has not enqueued, which have no pods.
    WHERE getvariable('scheduler') = 'kueue' OR getvariable('named')
    UNION ALL
    SELECT job, schedulable_s, least(bound_s, stopped_s, end_s()) FROM _pods
    -- A pod that has preempted waits for room of its own.
    WHERE getvariable('scheduler') <> 'kueue' AND schedulable_s IS NOT NULL AND NOT ever_nominated
),
-- Of all jobs of one class that had begun to wait by some time, the one that waited on the longest.
longest AS (
    SELECT dense_rank() OVER (ORDER BY queue, rank, needed, gpus_each, models, topology) AS class, from_s,
        max(to_s) OVER w AS until_s, arg_max(job, to_s) OVER w AS other, queue, rank
    FROM waiting JOIN sized USING (job)
    WINDOW w AS (PARTITION BY queue, rank, needed, gpus_each, models, topology ORDER BY from_s)
),
pairs AS (
    SELECT g.job, g.t_s, class
    FROM (SELECT DISTINCT job, t_s FROM _grants) g JOIN sized s USING (job)
    JOIN (SELECT DISTINCT class, queue, rank FROM longest) c ON c.queue = s.queue AND c.rank <> s.rank
    -- A scheduler that is cut off, slowed or just elected works from old news.
    WHERE NOT EXISTS (
        FROM _hits h
        WHERE h.component IS NOT NULL AND g.t_s BETWEEN h.injected_s AND h.over_s + getvariable('within_s')
    )
)
SELECT p.job, p.t_s, l.other
FROM pairs p ASOF JOIN longest l ON l.class = p.class AND l.from_s <= p.t_s - getvariable('within_s')
WHERE l.until_s > p.t_s + skew_s()
    OR (l.until_s >= p.t_s AND l.rank < (SELECT s.rank FROM sized s WHERE s.job = p.job));

CREATE VIEW summary AS SELECT count(DISTINCT job) AS examined, count(*) > 0 AS applies FROM contests;

SELECT c.job, low.priority, min(c.t_s) AS t_s, arg_min(c.other, c.t_s) AS passed,
    arg_min(high.priority, c.t_s) AS its_priority
FROM contests c JOIN sized low ON low.job = c.job JOIN sized high ON high.job = c.other
WHERE high.rank > low.rank AND high.needed <= low.needed AND high.gpus_each <= low.gpus_each
    AND high.cpu_milli <= low.cpu_milli AND high.memory_bytes <= low.memory_bytes AND high.topology IS NULL
    AND (len(high.models) = 0 OR (len(low.models) > 0 AND list_has_all(high.models, low.models)))
GROUP BY c.job, low.priority
ORDER BY t_s, c.job;
