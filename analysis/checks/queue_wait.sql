/*
summary: Jobs start soon enough after they are due.
violation: jobs waited too long to start
role: threshold
timed: true
from_due: true
needs: [preemption, priorities]
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: duration
options: {tenant: tenant, priority: priority, load: load, phase: phase}
recorded: true
*/
CREATE TABLE samples AS
SELECT job, tenant, priority, gpus, from_s AS due_s, to_s AS started_s, wait_s AS seconds, to_s IS NULL AS open,
    stopped
FROM selected_waits
WHERE first;

CREATE TABLE summary AS FROM durations('samples', 'it had not started');

SELECT job, tenant, priority, gpus, due_s, started_s, seconds AS wait_s
FROM samples
WHERE seconds > check_limit() AND (SELECT measured FROM summary) > check_limit()
ORDER BY seconds DESC, job;
