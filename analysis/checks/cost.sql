/*
summary: The GPU time of the classes that have a price costs little enough. A pod counts from its binding to its end.
violation: GPU time cost too much
role: threshold
reads: [Job, Pod]
limits: [max]
unit: number
options: {tenant: tenant}
*/
CREATE TABLE samples AS
SELECT class, gpu_seconds, cost FROM classes WHERE selects('tenant', class) AND cost IS NOT NULL AND gpu_seconds > 0;

CREATE VIEW unfinished AS
SELECT count(*) AS jobs FROM selected_jobs
WHERE tenant IN (SELECT class FROM samples) AND finished_s IS NULL AND ended() NOT IN ('settled', 'finished');

CREATE TABLE summary AS
SELECT count(*) AS examined, sum(cost) AS measured, any_value(jobs) AS doubted,
    CASE WHEN doubted > 0 THEN 'it was unfinished when the run was cut off, so the value is only a lower bound' END
        AS doubt
FROM samples CROSS JOIN unfinished;

FROM samples WHERE (SELECT measured FROM summary) > check_limit() + 1e-9 ORDER BY cost DESC, class;
