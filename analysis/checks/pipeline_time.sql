/*
summary: Pipelines succeed soon enough after their first job is due.
violation: pipelines took too long
role: threshold
from_due: true
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: duration
options: {tenant: tenant, load: load}
*/
CREATE TABLE samples AS
SELECT pipeline, began_s, finished_s, end_to_end_s AS seconds, finished_s IS NULL AS open
FROM pipelines
WHERE pipeline IN (SELECT job FROM _selected_jobs);

CREATE TABLE summary AS FROM _durations('samples', 'pipelines had not succeeded');

SELECT pipeline, began_s, finished_s, seconds AS end_to_end_s
FROM samples
WHERE seconds > _limit() AND (SELECT measured FROM summary) > _limit()
ORDER BY seconds DESC, pipeline;
