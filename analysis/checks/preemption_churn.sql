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
FROM _selected_jobs
WHERE (started_s IS NOT NULL OR preemptions > 0) AND _in_phase(due_s);

CREATE TABLE summary AS SELECT count(*) AS examined, _statistic(list(preemptions::DOUBLE)) AS measured FROM samples;

FROM samples WHERE preemptions > _limit() AND (SELECT measured FROM summary) > _limit() ORDER BY preemptions DESC, job;
