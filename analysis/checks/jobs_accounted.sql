/*
summary: No accepted job is lost or doubled, and none has more successes than completions.
violation: jobs were lost, doubled or miscounted
role: invariant
reads: [Job, Pod]
*/
CREATE VIEW accepted AS FROM jobs WHERE load IS NOT NULL AND submitted_s IS NOT NULL AND NOT _altered(job);

CREATE VIEW summary AS
SELECT count(*) AS examined, EXISTS (FROM _plan_jobs) OR NOT EXISTS (FROM _services) AS applies FROM accepted;

WITH pods_of_jobs AS (
    -- A suspension deletes the pods that the Job controller takes to be running, and it may not have heard of their end.
    SELECT p.*, coalesce(list_bool_or([abs(t - p.deleting_s) <= skew_s() FOR t IN o.seen_suspended_s]), false) AS suspended
    FROM _pods p LEFT JOIN _job_objects o USING (job)
),
by_pods AS (
    SELECT job, count(*) AS seen, count_if(succeeded AND NOT written_off AND NOT suspended) AS successes,
        count_if(phase = 'Succeeded') AS clean_exits,
        -- Preemption and eviction leave a mark, and nothing replaces the bare pod that they take.
        count_if(removed AND disruption IS NULL AND pod NOT IN (SELECT target FROM _hits)) AS unexplained
    FROM pods_of_jobs
    GROUP BY job
)
SELECT j.job, j.state, j.submitted_s,
    CASE
        WHEN j.uid IS NULL THEN 'accepted, but never seen'
        WHEN o.copies > 1 OR (j.kind = 'Pod' AND p.seen > j.pods) THEN 'created more than once'
        WHEN j.state = 'deleted' AND (j.kind = 'Job' OR p.unexplained > 0)
            AND j.job NOT IN (SELECT job FROM _stopped) THEN 'deleted before it finished'
        WHEN greatest(o.successes, p.successes) > j.pods * (1 + coalesce(o.restarts, 0))
            THEN greatest(o.successes, p.successes) || ' successes for ' || j.pods || ' completions'
        WHEN j.state = 'succeeded' AND coalesce(p.clean_exits, 0) < s.needed AND j.finished_s + skew_s() < end_s()
            THEN 'complete with ' || coalesce(p.clean_exits, 0) || ' of ' || s.needed || ' pods succeeded'
    END AS problem
FROM accepted j
JOIN _job_specs s USING (job)
LEFT JOIN _job_objects o USING (job)
LEFT JOIN by_pods p USING (job)
WHERE problem IS NOT NULL
ORDER BY j.submitted_s, j.job;
