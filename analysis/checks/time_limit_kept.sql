/*
summary: A job that outlasts its `time_limit` frees its GPUs neither early nor late, give or take `within` (2s).
violation: jobs did not end at their time limit
role: threshold
timed: true
reads: [Job, Pod]
options: {tenant: tenant, priority: priority, load: load, within: duration}
*/
-- The limit counts from a job's creation, or in a queue from its admission, so a wait since then may shorten the hold.
CREATE TABLE holds AS
SELECT job, time_limit_s, j.started_s, max(coalesce(p.ended_s, end_s())) AS until_s, until_s - j.started_s AS held_s,
    count(*) > count(p.ended_s) AS open,
    least(s.grace_s, s.shutdown_s) AS stopping_s,
    j.started_s - coalesce(CASE WHEN queued THEN j.admitted_s END, j.submitted_s) AS waited_s
FROM selected_jobs j JOIN job_specs s USING (job) JOIN pods p USING (job)
WHERE coalesce(s.runtime_s, 'inf'::DOUBLE) > time_limit_s AND j.started_s IS NOT NULL AND j.preemptions = 0
    AND p.bound_s IS NOT NULL
    -- One that an operator stopped first never reached its limit.
    AND NOT EXISTS (FROM stops d WHERE d.job = j.job AND d.t_s < j.started_s + time_limit_s)
GROUP BY job, time_limit_s, j.started_s, waited_s, stopping_s;

CREATE TABLE misses AS
SELECT job, time_limit_s, held_s, CASE
        WHEN held_s < time_limit_s THEN CASE WHEN EXISTS (
            FROM disturbances d WHERE d.job = h.job AND h.until_s BETWEEN d.from_s AND d.to_s + 10
        ) THEN 'a fault took its pod first' END
        WHEN undisturbed_s(h.job, [trait('decider'), trait('creator')], started_s + time_limit_s + stopping_s, until_s)
            <= within_s(2) THEN 'a fault kept it from being stopped'
    END AS excused
FROM holds h
WHERE held_s > time_limit_s + stopping_s + within_s(2)
    OR (NOT open AND held_s + waited_s < time_limit_s - within_s(2));

CREATE TABLE summary AS
SELECT count(*) - (SELECT count(excused) FROM misses) AS examined,
    CASE WHEN bool_or(open) THEN 'it still held its GPUs when the run ended, too soon to tell' END AS doubt,
    count_if(open) AS doubted
FROM holds;

SELECT * FROM misses ORDER BY job;
