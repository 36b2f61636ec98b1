/*
summary: At the end, no job is left waiting that has long had room to start.
violation: jobs that could start were left waiting
role: invariant
reads: [Job, Pod, Node]
options: {within: duration}
needs_faults: true
*/
-- The default is kube-scheduler's longest backoff.
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);
SET VARIABLE calm_s = (
    SELECT coalesce(max(CASE WHEN restored_s < end_s() THEN restored_s ELSE injected_s END), 0) FROM faults
);

-- What each node had free throughout the last stretch: any pod that touched the stretch counts in full.
CREATE TABLE room AS
WITH steady AS (
    SELECT node, min(gpus) AS gpus FROM node_states
    WHERE coalesce(to_s, end_s()) >= getvariable('since_s')
    GROUP BY node
    HAVING bool_and(ready AND schedulable)
),
taken AS (
    SELECT coalesce(p.node, p.nominated) AS node, sum(p.gpus) AS gpus, count(*) AS pods,
        sum(j.cpu_milli) AS cpu_milli, sum(j.memory_bytes) AS memory_bytes
    FROM _pods p JOIN _job_specs j USING (job)
    WHERE coalesce(p.ended_s, end_s()) >= getvariable('since_s')
    GROUP BY ALL
)
SELECT node, n.model, s.gpus - coalesce(t.gpus, 0) AS gpus, n.cpu_milli - coalesce(t.cpu_milli, 0) AS cpu_milli,
    n.memory_bytes - coalesce(t.memory_bytes, 0) AS memory_bytes
FROM steady s JOIN nodes n USING (node) LEFT JOIN taken t USING (node)
WHERE coalesce(t.pods, 0) < n.max_pods;

CREATE TABLE idle AS
WITH unfinished AS (
    SELECT s.*, j.submitted_s FROM jobs j JOIN _job_specs s USING (job) WHERE j.state = 'pending' AND j.load IS NOT NULL
),
unbound AS (
    SELECT job, u.gpus // u.pods AS gpus, cpu_milli, memory_bytes, models, min(p.created_s) AS since_s
    FROM unfinished u JOIN _pods p USING (job)
    WHERE p.bound_s IS NULL AND p.stopped_s IS NULL
    GROUP BY ALL
),
fits AS (
    SELECT u.*, min(r.node) AS node
    FROM (SELECT DISTINCT gpus, cpu_milli, memory_bytes, models FROM unbound) u
    JOIN room r ON r.gpus >= u.gpus AND r.cpu_milli >= u.cpu_milli AND r.memory_bytes >= u.memory_bytes
        AND (len(u.models) = 0 OR list_contains(u.models, r.model))
    GROUP BY ALL
),
by_pods AS (
    SELECT job, count_if(stopped_s IS NULL OR succeeded) AS present,
        count_if(stopped_s IS NOT NULL AND NOT succeeded) AS failures,
        -- The Job controller counts its backoff from when a pod finished, or else from its deletion deadline.
        max(greatest(ended_s, deleting_s + CASE WHEN ended_s IS NULL THEN grace_s ELSE 0 END)) AS failed_s
    FROM _pods
    GROUP BY job
),
charged AS (SELECT namespace, max(coalesce(ended_s, end_s())) AS until_s FROM _pods WHERE gpus > 0 GROUP BY namespace)
SELECT job, since_s, 'its pod fits on ' || node AS problem
FROM unbound JOIN fits USING (gpus, cpu_milli, memory_bytes, models)
UNION ALL
SELECT job, greatest(
        u.submitted_s,
        CASE WHEN p.failures > 0 THEN p.failed_s + least(10 * 2 ** least(p.failures - 1, 10), 600) END,
        -- After a refusal by quota, the controller tries again within a minute.
        CASE WHEN q.quota IS NOT NULL THEN c.until_s + 60 END
    ), 'its pods were not created'
FROM unfinished u
LEFT JOIN by_pods p USING (job)
LEFT JOIN (FROM quotas WHERE to_s IS NULL) q USING (namespace)
LEFT JOIN charged c USING (namespace)
WHERE u.kind = 'Job' AND coalesce(p.present, 0) < u.pods AND u.gpus // u.pods <= coalesce(q.quota, u.gpus);

CREATE TABLE summary AS
SELECT count(*) AS examined, (SELECT count(*) > 0 FROM faults) AS applies,
    (
        SELECT count(*) || ' jobs could start, but the run ended too soon after a fault to call them stuck'
        FROM idle
        WHERE since_s <= getvariable('since_s')
        HAVING count(*) > 0
    ) AS doubt
FROM jobs
WHERE submitted_s IS NOT NULL;

FROM idle WHERE greatest(since_s, getvariable('calm_s')) <= getvariable('since_s') ORDER BY since_s, job;
