/*
summary: Every victim of a preemption was eligible, and its preemptor then gets its GPUs.
violation: jobs were preempted without cause
role: invariant
reads: [Job, Pod, Event]
promise: preemption
options: {within: duration}
*/
CREATE TABLE cases AS
SELECT p.* EXCLUDE (victim), v.rank, v.account, v.grace_s, w.rank AS preemptor_rank, w.account AS preemptor_account
FROM preemptions p JOIN _job_specs v ON v.job = p.job LEFT JOIN _job_specs w ON w.job = p.preemptor
WHERE v.load IS NOT NULL AND ((p.preemptor IS NULL AND NOT (_shared() AND _queued())) OR w.load IS NOT NULL)
    AND NOT (_altered(p.job) OR _altered(p.preemptor));

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM cases;

-- Where the preemptor is not named, some job must have been waiting that had the right. A victim is told some time
-- after it was chosen, and a scheduler that we kept from hearing news may not know that the wait is over.
WITH waited AS (
    SELECT account, rank, schedulable_s - skew_s() AS from_s,
        max(least(bound_s, stopped_s, end_s()) + 10) OVER (PARTITION BY account, rank ORDER BY schedulable_s) AS to_s
    -- An altered job may have any priority.
    FROM _pods
    JOIN (SELECT job, account, if(_altered(job), 2147483647, rank) AS rank FROM _job_specs) USING (job)
    WHERE schedulable_s IS NOT NULL
),
-- The classes of job that were waiting at each such preemption.
rivals AS (
    SELECT t_s, k.account, k.rank
    FROM (
        FROM (SELECT DISTINCT t_s FROM cases WHERE preemptor IS NULL), (SELECT DISTINCT account, rank FROM waited)
    ) k
    ASOF JOIN waited w ON w.account = k.account AND w.rank = k.rank AND w.from_s <= k.t_s
    WHERE k.t_s <= w.to_s
),
last_grants AS (SELECT account, rank, max(t_s) AS t_s FROM _grants JOIN _job_specs USING (job) GROUP BY ALL),
equals_allowed AS (
    SELECT getvariable('scheduler') = 'kueue' AND EXISTS (
        FROM _capture_events WHERE kind = 'ClusterQueue' AND contains(object, '"LowerOrNewerEqualPriority"')
    ) AS allowed
)
SELECT job AS victim, t_s, preemptor, reason,
    CASE
        WHEN preemptor IS NULL THEN CASE WHEN NOT EXISTS (
            FROM rivals w
            WHERE w.t_s = c.t_s AND CASE
                WHEN getvariable('scheduler') <> 'volcano' THEN w.rank > c.rank
                WHEN w.account = c.account THEN w.rank > c.rank AND c.reason IS DISTINCT FROM 'reclaim'
                ELSE c.reason IS DISTINCT FROM 'preempt'
            END
        ) AND getvariable('scheduler') <> 'kueue'
            AND NOT EXISTS (FROM _deafness d WHERE c.t_s BETWEEN d.from_s AND d.to_s)
            THEN 'no job was waiting that could evict it' END
        WHEN reason IN ('preempt', 'InClusterQueue', 'InCohortReclaimWhileBorrowing')
            AND rank >= preemptor_rank + (reason = 'InClusterQueue' AND allowed)::INT
            THEN 'its priority was not lower'
        WHEN reason = 'InClusterQueue' AND account <> preemptor_account THEN 'it was in another queue'
        WHEN reason LIKE 'InCohort%' AND NOT _borrowed(c.account, c.t_s - 10, c.t_s)
            THEN 'its queue was not borrowing'
        -- The room may go to a job that is higher still, or to its owner, or be lost in a fault.
        WHEN c.t_s + grace_s + coalesce(CAST(_option('within') AS DOUBLE), 10) < end_s()
                OR (getvariable('ended') = 'settled' AND c.t_s + skew_s() < end_s())
            THEN CASE WHEN NOT EXISTS (
                FROM last_grants g
                WHERE g.t_s >= c.t_s - skew_s() AND (g.rank >= c.preemptor_rank
                    OR (_queued() AND g.account NOT IN (c.account, c.preemptor_account)))
            ) AND NOT EXISTS (FROM _disturbances d WHERE d.to_s >= c.t_s AND d.from_s <= c.t_s + c.grace_s + 10)
                AND NOT EXISTS (FROM _hits h
                    WHERE h.component = 'operator' AND h.kind <> 'job-stop'
                        AND h.injected_s BETWEEN c.t_s - skew_s() AND c.t_s + c.grace_s + 10)
                AND NOT EXISTS (FROM jobs j WHERE j.job = c.preemptor AND j.finished_s IS NOT NULL)
                THEN 'its preemptor never got the GPUs' END
    END AS problem
FROM cases c, equals_allowed
WHERE problem IS NOT NULL
ORDER BY t_s, victim;
