/*
summary: No accepted job is lost or doubled, and none has more successes than completions.
violation: jobs were lost, doubled or miscounted
role: invariant
reads: [Job, Pod]
*/
CREATE VIEW accepted AS FROM jobs WHERE load IS NOT NULL AND submitted_s IS NOT NULL AND NOT _altered(job);

CREATE VIEW summary AS
SELECT count(*) AS examined, EXISTS (FROM _plan_jobs) OR NOT EXISTS (FROM _services) AS applies FROM accepted;

-- A suspension deletes the pods that the Job controller takes to be running, and it may not have heard of their end.
-- Only as many are excused as it had failed to count.
CREATE TABLE overlooked AS
WITH swept AS (
    SELECT job, count(*) AS pods, max(p.deleting_s) + skew_s() AS by_s, any_value(o.counted) AS counted
    FROM _pods p JOIN _job_objects o USING (job)
    WHERE p.succeeded AND NOT p.written_off AND p.deleting_s + skew_s() < coalesce(o.deleted_s, 'infinity'::DOUBLE)
        AND list_bool_or([t > o.resumed_s AND t <= p.deleting_s + skew_s() FOR t IN o.seen_suspended_s])
    GROUP BY job
),
tallied AS (
    SELECT job, pods, coalesce(list_max([c.successes FOR c IN counted IF c.t_s <= by_s]), 0) AS counted,
        (SELECT count(*) FROM _pods p WHERE p.job = s.job AND p.succeeded AND NOT p.written_off AND p.ended_s <= by_s) AS due
    FROM swept s
)
SELECT job, least(pods, greatest(0, due - counted)) AS excused FROM tallied;

WITH by_pods AS (
    SELECT job, count(*) AS seen, count_if(succeeded AND NOT written_off) - coalesce(any_value(excused), 0) AS successes,
        count_if(phase = 'Succeeded') AS clean_exits,
        -- Preemption and eviction leave a mark, and nothing replaces the bare pod that they take.
        count_if(removed AND disruption IS NULL AND pod NOT IN (SELECT target FROM _hits)) AS unexplained
    FROM _pods LEFT JOIN overlooked USING (job)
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
