/*
summary: Every tenant starts a job, or could in an empty cluster, unless an `outcome` check expects otherwise.
violation: a tenant could never start anything
role: premise
reads: [Job, Pod]
*/
CREATE TABLE served AS
SELECT tenant, count(started_s) > 0 AS started FROM jobs
WHERE load IS NOT NULL AND (submitted_s IS NOT NULL OR state = 'refused')
GROUP BY tenant;

CREATE VIEW summary AS SELECT count(*) AS examined, bool_or(NOT started) IS TRUE AS applies FROM served;

WITH fates AS (
    SELECT tenant, job, coalesce(obstacle, 'its jobs ended as ' || state) AS why, CASE
            WHEN EXISTS (
                FROM expectations e
                WHERE e.state = j.state AND coalesce(e.tenant = j.tenant, true) AND coalesce(e.load = j.load, true)
                    AND (e.priority IS NULL OR e.priority = j.priority)
            ) THEN 'the profile expects its jobs not to run'
            WHEN state = 'pending' AND NOT hopeless THEN 'a job of it could start in an empty cluster'
            WHEN state = 'failed' AND EXISTS (
                FROM job_specs s JOIN pods p USING (job) JOIN shapes h ON h.shape = p.shape CROSS JOIN nodes n
                WHERE s.job = j.job AND j.finished_s >= j.submitted_s + time_limit_s - 1 - skew_s() AND s.pods = 1
                    AND n.gpus >= h.gpus AND n.cpu_milli >= h.cpu_milli AND n.memory_bytes >= h.memory_bytes
                    AND selects_node(node_terms, n.node, n.labels)
            ) THEN 'a job of it could start in an empty cluster'
            WHEN job IN (SELECT job FROM stops) THEN 'an operator stopped its job'
            WHEN job IN (SELECT job FROM answers WHERE answer = 'Rejected') THEN 'an admission check rejected its job'
            WHEN job IN (SELECT job FROM grants) AND state <> 'pending'
                THEN 'its job was given room, and ended before it ran'
        END AS excuse
    FROM jobs j JOIN served USING (tenant) LEFT JOIN waiting_jobs USING (job)
    WHERE NOT started AND load IS NOT NULL AND (submitted_s IS NOT NULL OR state = 'refused')
)
SELECT tenant, count(*) AS jobs, min(why) FILTER (excuse IS NULL) AS problem,
    CASE WHEN count(excuse) = count(*) THEN min(excuse) ELSE min(excuse) FILTER (contains(excuse, 'empty cluster')) END
        AS excused
FROM fates
GROUP BY tenant
ORDER BY tenant;
