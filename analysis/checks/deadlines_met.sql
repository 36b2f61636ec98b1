/*
summary: A high enough share of the jobs that have a deadline are done by it.
violation: jobs missed their deadlines
role: threshold
timed: true
from_due: true
needs: [preemption, priorities]
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load}
*/
CREATE TABLE samples AS FROM deadlines SEMI JOIN selected_jobs USING (job);

CREATE TABLE summary AS
SELECT count(*) AS examined, avg((met IS TRUE)::INT) AS measured,
    avg((met IS NOT FALSE)::INT) < check_limit() - 1e-9 AS missed,
    CASE WHEN avg((met IS TRUE)::INT) < check_limit() - 1e-9
        THEN 'it still had time when the run was cut off, or was not yet due'
    END AS doubt, count(*) - count(met) AS doubted
FROM samples;

SELECT * EXCLUDE (met) FROM samples WHERE NOT met AND (SELECT missed FROM summary) ORDER BY deadline_s, job;
