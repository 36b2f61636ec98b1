/*
summary: At the end, no job is left waiting that has long had room to start.
violation: jobs that could start were left waiting
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies, bool_or(state = 'pending') AS suspects
FROM jobs
WHERE submitted_s IS NOT NULL AND judged(job);

-- The default is the longest backoff of a pod that did not fit.
SELECT job, since_s, problem,
    CASE
        WHEN w.unjudged IS NOT NULL THEN NULL
        WHEN obstacle IS NOT NULL THEN obstacle
        WHEN since_s > end_s() - skew_s() THEN 'it has had room for only a moment'
        WHEN since_s > greatest(end_s() - within_s(10), asked_s + skew_s()) AND progress_s > since_s
            THEN 'room came just before the end, and other jobs were getting theirs'
    END AS excused,
    CASE
        WHEN w.unjudged IS NOT NULL THEN w.unjudged
        WHEN since_s > end_s() - within_s(10) THEN 'it could start, but the run ended too soon to call it stuck'
        WHEN NOT calm_since(end_s() - within_s(10)) THEN 'it could start, but the run ended too soon after a fault'
        WHEN ended() <> 'settled' AND progress_s > end_s() - within_s(10)
            THEN 'it could start, but the run was cut off while other jobs still did'
        WHEN ended() <> 'settled' AND is_saturated() AND EXISTS (
            FROM workloads JOIN jobs USING (job)
            WHERE created_s > greatest(end_s() - within_s(10), submitted_s + within_s(10))
        ) THEN 'it could start, but the machine was saturated and its scheduler was still working through a backlog'
    END AS unjudged
FROM waiting_jobs w
ORDER BY since_s, job;
