/*
summary: A job is admitted only with quota reserved and every check Ready, and has no pod until then.
violation: work was released without admission
role: invariant
reads: [Job, Pod]
promise: admission
*/
CREATE VIEW held AS FROM job_specs WHERE queued AND judged(job)
    AND CASE WHEN pods_first THEN trait('reserves_quota') ELSE replaces_pods(kind, load) END;

-- A job that was held and got no pod is evidence too.
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies FROM held
    WHERE job IN (SELECT job FROM workloads UNION SELECT job FROM pods);

-- A bare pod exists before it is admitted, so what counts for it is being let through to the scheduler.
WITH releases AS (
    SELECT job, pod, creators, CASE WHEN pods_first THEN schedulable_s ELSE created_s END AS t_s,
        CASE WHEN NOT pods_first THEN created_rv END AS rv, CASE WHEN removed THEN deleting_s END AS removed_s
    FROM pods JOIN held USING (job)
    WHERE t_s + skew_s() < end_s()
),
strays AS (
    SELECT *, EXISTS (FROM admissions a WHERE a.job = r.job AND (a.from_s <= r.t_s + skew_s() OR a.from_rv < r.rv))
        AS late
    FROM releases r
    WHERE NOT EXISTS (
        FROM admissions a
        WHERE a.job = r.job AND (a.from_s <= r.t_s + skew_s() OR a.from_rv < r.rv)
            AND (r.t_s <= coalesce(a.to_s, r.t_s) + skew_s() OR r.rv < a.to_rv)
    )
)
SELECT job, from_s AS t_s, problem, NULL AS excused FROM admissions WHERE judged(job) AND problem IS NOT NULL
UNION ALL
-- A job's controller acts on what it last heard. If it is behind, it takes the pod back when it catches up.
SELECT job, t_s, 'pod ' || pod || CASE WHEN late
    THEN ' came after its admission ended' ELSE ' came before its admission' END, CASE
        WHEN late AND removed_s <= t_s + 10 THEN 'its controller was behind, and took the pod back'
        WHEN late AND EXISTS (FROM outages o
            WHERE list_has_any(components, creators) AND s.t_s BETWEEN o.from_s AND over_s + 10)
            THEN 'a fault kept its controller from hearing of the eviction'
        WHEN EXISTS (
            FROM edits e WHERE e.job = s.job AND verb = 'patch' AND NOT cosmetic
                AND s.t_s BETWEEN e.t_s - skew_s() AND e.t_s + 10
        ) THEN 'an operator had just changed its spec or status'
    END
FROM strays s
ORDER BY t_s, job;
