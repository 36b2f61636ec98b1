/*
summary: Pipelines succeed soon enough after their first job is due.
violation: pipelines took too long
role: threshold
timed: true
from_due: true
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: duration
options: {tenant: tenant, load: load}
*/
CREATE TABLE samples AS
SELECT pipeline, began_s, finished_s, end_to_end_s AS seconds, finished_s IS NULL AS open, false AS stopped
FROM pipelines
WHERE pipeline IN (SELECT job FROM selected_jobs);

CREATE TABLE summary AS FROM durations('samples', 'it had not succeeded');

SELECT pipeline, began_s, finished_s, seconds AS end_to_end_s
FROM samples
WHERE seconds > check_limit() AND (SELECT measured FROM summary) > check_limit()
ORDER BY seconds DESC, pipeline;
