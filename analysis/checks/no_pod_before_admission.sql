/*
summary: A job is admitted only with quota reserved and every check Ready, and has no pod until then.
violation: work was released without admission
role: invariant
reads: [Job, Pod]
promise: admission
*/
-- A bare pod exists before it is admitted, so what counts for it is being let through to the scheduler.
CREATE TABLE releases AS
SELECT job, pod, CASE kind WHEN 'Pod' THEN schedulable_s ELSE created_s END AS t_s,
    CASE kind WHEN 'Job' THEN created_rv END AS rv
FROM _pods JOIN _job_specs USING (job)
WHERE load IS NOT NULL AND NOT _altered(job) AND bypass IS NULL AND t_s IS NOT NULL AND _queued()
    AND (kind = 'Job' OR getvariable('scheduler') = 'kueue');

-- A job that was held and got no pod is evidence too.
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies
FROM jobs SEMI JOIN workloads USING (job)
WHERE _judged(job) AND (kind = 'Job' OR getvariable('scheduler') = 'kueue');

SELECT job, t_s, problem FROM _unwarranted WHERE _judged(job)
UNION ALL
SELECT job, t_s, 'pod ' || pod || CASE
        WHEN EXISTS (FROM _admissions a WHERE a.job = r.job AND a.from_s < r.t_s) THEN ' came after its admission ended'
        ELSE ' came before its admission'
    END
FROM releases r
WHERE t_s + skew_s() < end_s() AND NOT EXISTS (
    FROM _admissions a
    WHERE a.job = r.job AND (a.from_s <= r.t_s + skew_s() OR a.from_rv < r.rv) AND (
        r.t_s <= coalesce(a.to_s, r.t_s) + skew_s() OR r.rv < a.to_rv
        -- The Job controller acts on what it last heard. If it is behind, it takes the pod back when it catches up.
        OR EXISTS (FROM _pods p
            WHERE p.job = r.job AND p.created_rv = r.rv AND p.removed AND p.deleting_s <= r.t_s + 10)
        OR EXISTS (FROM _hits h
            WHERE h.component = 'controller-manager' AND r.t_s BETWEEN h.injected_s AND h.over_s + 10)
    )
)
ORDER BY t_s, job;
