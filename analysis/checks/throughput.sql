/*
summary: Jobs start at a high enough rate, from when the first is due until the last has started.
violation: jobs started too slowly
role: threshold
timed: true
from_due: true
reads: [Job, Pod]
limits: [min]
unit: rate
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load, phase: phase}
recorded: true
*/
CREATE TABLE summary AS
WITH offered AS (
    SELECT *, coalesce(started_s, finished_s, end_s()) AS until_s FROM selected_jobs
    WHERE (submitted_s IS NOT NULL OR state = 'refused')
        AND NOT (is_recording() AND coalesce(started_s <= start_s(), false))
),
span AS (
    SELECT count(started_s) FILTER (in_phase(started_s)) AS started, min(due_s) AS first_s, max(until_s) AS last_s,
        -- A phase in which no job was there to start says nothing of the rate.
        count(*) FILTER (in_phase(due_s) OR phase_s(due_s, until_s) > 0) AS jobs
    FROM offered
)
SELECT started, seconds, CASE WHEN seconds > 0 THEN jobs ELSE 0 END AS examined,
    CASE WHEN examined > 0 THEN started / seconds END AS measured
FROM (SELECT *, phase_s(first_s, last_s) AS seconds FROM span);

SELECT started, seconds, measured AS jobs_per_s FROM summary WHERE measured < check_limit();
