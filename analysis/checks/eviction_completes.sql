/*
summary: At the end, every job that was evicted has given up its pods and its quota.
violation: evictions were left unfinished
role: invariant
reads: [Job, Pod, Node]
promise: preemption
options: {within: duration}
*/
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);

CREATE TABLE unfinished AS
WITH last AS (
    FROM _evictions e WHERE _judged(job) AND NOT EXISTS (FROM reservations r WHERE r.job = e.job
        AND r.reserved_s > e.t_s)
        -- Kueue's own late admission patch can erase an eviction. If the preemptor gets in anyway, nothing is owed.
        AND NOT (job IN (FROM _unmarked) AND EXISTS (FROM _grants g WHERE g.job = e.preemptor AND g.t_s >= e.t_s))
)
SELECT e.job, e.t_s AS evicted_s, e.reason, 'pod ' || p.pod || ' is still there' AS problem,
    greatest(e.t_s + s.grace_s, r.since_s) AS due_s
FROM last e JOIN _job_specs s USING (job)
JOIN _pods p ON p.job = e.job AND p.uid = coalesce(e.pod_uid, p.uid) JOIN _reachable r USING (node)
WHERE p.ended_s IS NULL
UNION ALL
-- A bare pod keeps its quota until it has stopped.
SELECT job, t_s, reason, 'its quota is still reserved', t_s + CASE kind WHEN 'Pod' THEN grace_s ELSE 0 END
FROM last JOIN _job_specs s USING (job)
WHERE released_s IS NULL AND NOT EXISTS (
    FROM _pods p WHERE p.job = s.job AND s.kind = 'Pod' AND p.ended_s IS NULL
        AND p.node NOT IN (SELECT node FROM _reachable)
);

CREATE TABLE summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies,
    (
        SELECT count(DISTINCT job) || ' evictions were overdue, but not for long enough to tell'
        FROM unfinished
        WHERE due_s + skew_s() < end_s()
        HAVING count(*) > 0
    ) AS doubt
FROM _evictions e
WHERE _judged(job) AND NOT EXISTS (FROM unfinished u WHERE u.job = e.job AND u.due_s + skew_s() >= end_s());

SELECT * EXCLUDE (due_s)
FROM unfinished
WHERE due_s <= getvariable('since_s') AND _at_rest_since(getvariable('since_s'))
ORDER BY evicted_s, job, problem;
