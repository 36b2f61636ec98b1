/*
summary: At the end, no job is left waiting that has long had the right to preempt, and would then fit.
violation: jobs that could have preempted were left waiting
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
promise: preemption
needs: [preemption]
options: {within: duration}
*/
-- Those that wait beside work of a lower priority, or beside a queue that borrows.
CREATE VIEW contenders AS
SELECT job FROM jobs JOIN job_specs USING (job)
WHERE judged(job) AND state = 'pending' AND (
    rank > (SELECT min(rank) FROM pods JOIN job_specs USING (job) WHERE bound_s IS NOT NULL AND ended_s IS NULL)
    OR EXISTS (FROM borrowings b WHERE b.queue <> account AND b.to_s >= end_s())
);

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies, bool_or(waits) AS suspects
FROM (SELECT true AS waits FROM contenders UNION ALL SELECT false FROM preemptions WHERE judged(job));

SELECT job, preempt_s AS since_s, obstacle,
    CASE
        WHEN EXISTS (FROM evictions e WHERE e.preemptor = w.job AND e.t_s >= preempt_s - skew_s())
            THEN 'it has preempted'
        WHEN ended() <> 'settled' AND preempt_s > greatest(end_s() - within_s(10), asked_s + skew_s())
            THEN 'it gained the right just before the run was cut off'
    END AS excused,
    CASE
        WHEN preempt_doubt IS NOT NULL THEN preempt_doubt
        WHEN preempt_s > end_s() - within_s(10) THEN 'it could preempt, but the run ended too soon to tell'
        WHEN NOT calm_since(end_s() - within_s(10)) THEN 'it could preempt, but the run ended too soon after a fault'
        WHEN ended() <> 'settled' AND is_saturated() THEN 'the machine was saturated'
    END AS unjudged
FROM waiting_jobs w
WHERE obstacle IS NOT NULL AND preempt_s < end_s() - skew_s()
ORDER BY preempt_s, job;
