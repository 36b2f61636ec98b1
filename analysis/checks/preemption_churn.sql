/*
summary: Jobs are not preempted too many times each.
violation: jobs were preempted too often
role: threshold
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: number
options: {tenant: tenant, priority: priority, load: load, phase: phase}
recorded: true
*/
CREATE TABLE samples AS
SELECT job, tenant, priority, preemptions
FROM selected_jobs
WHERE (started_s IS NOT NULL OR preemptions > 0) AND in_phase(due_s);

CREATE TABLE summary AS SELECT count(*) AS examined, statistic(list(preemptions::DOUBLE)) AS measured FROM samples;

FROM samples WHERE preemptions > check_limit() AND (SELECT measured FROM summary) > check_limit()
    ORDER BY preemptions DESC, job;
