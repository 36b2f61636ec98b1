/*
summary: No accepted job is lost or doubled, and none has more successes than completions.
violation: jobs were lost, doubled or miscounted
role: invariant
reads: [Job, Pod]
*/
CREATE VIEW summary AS
SELECT count(submitted_s) AS examined, count(*) > 0 OR NOT EXISTS (FROM services) AS applies FROM jobs
    WHERE load IS NOT NULL;

WITH by_pods AS (
    -- Those of a job's earlier object did that one's work.
    SELECT job, count(*) AS seen, count_if(succeeded AND own) AS successes,
        count_if(cause IS NOT NULL AND own) AS uncounted,
        min(cause) AS cause, count_if(phase = 'Succeeded' OR succeeded) AS clean_exits,
        -- Nothing replaces a bare pod that is preempted or evicted.
        count_if(removed AND disruption IS NULL AND NOT preempted AND pod NOT IN (SELECT target FROM fault_targets))
            AS unexplained
    FROM (SELECT p.*, coalesce(owner_uid = o.uid OR copies = 1, true) AS own FROM pods p
        LEFT JOIN job_objects o USING (job))
    LEFT JOIN uncounted_successes USING (job, uid)
    GROUP BY job
),
tallies AS (
    SELECT j.*, successes_needed AS needed, p.* EXCLUDE (job), o.successes AS counted, o.made_s,
        coalesce(o.copies, CASE j.kind WHEN 'Pod' THEN seen END) AS copies,
        greatest(j.pods, o.completions) AS completions, 1 + coalesce(o.restarts, 0) AS rounds
    FROM jobs j JOIN job_specs s USING (job) LEFT JOIN job_objects o USING (job) LEFT JOIN by_pods p USING (job)
    WHERE j.load IS NOT NULL AND submitted_s IS NOT NULL
),
problems AS (
    SELECT job, state, submitted_s, unnest([
        CASE WHEN uid IS NULL THEN ['accepted, but never seen', NULL] END,
        CASE WHEN copies > 1 THEN ['created more than once', CASE
            WHEN copies - 1 <= (SELECT count(*) FROM edits e
                WHERE verb = 'create' AND e.job = t.job AND e.kind = t.kind)
                THEN 'an operator made it again' END] END,
        CASE WHEN state = 'deleted' AND (kind <> 'Pod' OR unexplained > 0) THEN ['deleted before it finished', CASE
            WHEN EXISTS (FROM stops d WHERE d.job = t.job
                AND d.t_s BETWEEN coalesce(made_s, 0) - skew_s() AND finished_s + skew_s())
                THEN 'an operator deleted it' END] END,
        CASE WHEN greatest(counted, successes) > completions AND NOT is_operated(kind)
            THEN [greatest(counted, successes - uncounted) || ' successes for ' || completions || ' completions', CASE
                WHEN greatest(counted, successes - uncounted) <= completions THEN cause
                WHEN greatest(counted, successes - uncounted) <= completions * rounds
                    THEN 'it was restarted whole' END] END,
        CASE WHEN state = 'succeeded' AND coalesce(clean_exits, 0) < needed AND finished_s + skew_s() < end_s()
            THEN ['complete with ' || coalesce(clean_exits, 0) || ' of ' || needed || ' pods succeeded', NULL] END
    ]) AS found
    FROM tallies t
)
SELECT job, state, submitted_s, found[1] AS problem, found[2] AS excused
FROM problems
WHERE found IS NOT NULL
ORDER BY submitted_s, job;
