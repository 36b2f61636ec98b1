/*
summary: Jobs that had to wait start in the order in which they arrived, among those of one tenant, priority and shape.
violation: jobs went ahead of equal ones that had arrived earlier
role: threshold
reads: [Job, Pod]
options: {tenant: tenant, priority: priority, load: load}
*/
-- A patch can take a job out of line, or give it another place.
CREATE TABLE moved AS
SELECT DISTINCT job FROM selected_jobs JOIN edits USING (job) WHERE verb = 'patch' AND t_s < coalesce(started_s, 'inf');

-- The API's timestamps are whole seconds, so only jobs that arrived a second apart have an order.
CREATE TABLE pairs AS
SELECT job, submitted_s, started_s, max(until_s) OVER w AS others_until_s, arg_max(job, until_s) OVER w AS passed
FROM (
    SELECT j.*, shape, coalesce(started_s, finished_s, end_s()) AS until_s
    FROM selected_jobs j JOIN (SELECT job, shape FROM job_specs) USING (job)
    WHERE load IS NOT NULL AND submitted_s IS NOT NULL AND job NOT IN (FROM moved)
)
WINDOW w AS (
    PARTITION BY tenant, priority, pods, shape ORDER BY submitted_s RANGE BETWEEN UNBOUNDED PRECEDING AND 1.0 PRECEDING
)
QUALIFY others_until_s > submitted_s + skew_s();

-- Two that start together say nothing of an order.
CREATE TABLE summary AS
SELECT count(*) FILTER (abs(others_until_s - started_s) > skew_s()) AS examined,
    (SELECT count(*) FROM moved) AS excused, 'an operator patched it while it waited' AS excuse
FROM pairs;

SELECT job, started_s, passed FROM pairs WHERE others_until_s > started_s + skew_s() ORDER BY started_s, job;
