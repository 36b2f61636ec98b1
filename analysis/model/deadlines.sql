/** deadlines: A job that has a deadline. One behind a job that failed has none.
  job, load, tenant: Which.
  deadline_s, finished_s: When it was to be done, and when its work ended.
  met: It had run its whole time by then. NULL if it was not yet due, or the run was cut off too soon to tell.
*/
CREATE VIEW deadlines AS
WITH RECURSIVE barred AS MATERIALIZED (FROM stages WHERE ready_s IS NULL),
doomed AS (
    SELECT job FROM barred WHERE gate IN (SELECT job FROM jobs WHERE state IN ('failed', 'deleted'))
    UNION ALL
    SELECT b.job FROM barred b JOIN doomed d ON b.gate = d.job
),
-- A Job is marked complete up to a second after its last pod has ended.
work AS (
    SELECT job, count_if(succeeded) AS successes, max(ended_s) FILTER (succeeded) AS succeeded_s,
        max(ended_s) FILTER (exit_code = 1) AS failed_s
    FROM pods
    GROUP BY job
),
timed AS (
    SELECT job, j.load, j.tenant, finished_s,
        CASE WHEN job NOT IN (SELECT job FROM barred) THEN due_s + s.deadline_s END AS until_s, CASE
            WHEN state = 'succeeded' OR (finished_s IS NULL AND successes >= j.pods) THEN least(succeeded_s, finished_s)
            -- The failure that the profile planned is not the scheduler's, unless a time limit came first.
            WHEN state = 'failed' AND fails THEN failed_s
        END AS done_s
    FROM jobs j JOIN job_specs s USING (job) LEFT JOIN work USING (job) ANTI JOIN doomed USING (job)
    WHERE s.deadline_s IS NOT NULL
)
SELECT job, load, tenant, until_s AS deadline_s, coalesce(done_s, timed.finished_s) AS finished_s, CASE
        WHEN done_s IS NOT NULL OR until_s IS NULL THEN done_s <= until_s
        WHEN timed.finished_s IS NOT NULL OR until_s < end_s() OR ended() IN ('settled', 'finished')
            THEN false
    END AS met
FROM timed;
