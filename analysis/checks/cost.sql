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
SELECT class, gpu_seconds, cost FROM classes WHERE _selects('tenant', class) AND cost IS NOT NULL AND gpu_seconds > 0;

CREATE TABLE summary AS
SELECT count(*) AS examined, sum(cost) AS measured, (
    SELECT count(*) || ' jobs were unfinished when the run was cut off, so the value is only a lower bound'
    FROM _selected_jobs
    WHERE tenant IN (SELECT class FROM samples) AND finished_s IS NULL
        AND getvariable('ended') NOT IN ('settled', 'finished')
    HAVING count(*) > 0
) AS doubt
FROM samples;

FROM samples WHERE (SELECT measured FROM summary) > _limit() + 1e-9 ORDER BY cost DESC, class;
