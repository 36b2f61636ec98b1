/*
summary: At the end, no job is left waiting that has long had room to start.
violation: jobs that could start were left waiting
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
-- The default is kube-scheduler's longest backoff.
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);

-- Two last stretches of the run. To idle through the long one is to be stuck; through the short one, to be in doubt.
CREATE TABLE stretches AS
FROM (VALUES (true, getvariable('since_s')), (false, end_s() - skew_s())) stretches(long, start_s);

-- What each node had free throughout a stretch: any pod that touched the stretch counts in full.
CREATE TABLE room AS
WITH steady AS (
    SELECT long, start_s, node, min(gpus) AS gpus
    FROM stretches JOIN node_states ON coalesce(to_s, end_s()) >= start_s
    GROUP BY ALL
    HAVING bool_and(ready AND schedulable) AND min(from_s) <= start_s
),
taken AS (
    SELECT long, coalesce(p.node, p.nominated) AS node, sum(p.gpus) AS gpus, count(*) AS pods,
        sum(j.cpu_milli) AS cpu_milli, sum(j.memory_bytes) AS memory_bytes
    FROM _pods p JOIN _job_specs j USING (job) JOIN stretches ON coalesce(p.ended_s, end_s()) >= start_s
    GROUP BY ALL
)
SELECT long, start_s, node, n.model, s.gpus - coalesce(t.gpus, 0) AS gpus, n.max_pods - coalesce(t.pods, 0) AS pods,
    n.cpu_milli - coalesce(t.cpu_milli, 0) AS cpu_milli, n.memory_bytes - coalesce(t.memory_bytes, 0) AS memory_bytes
FROM steady s JOIN nodes n USING (node) LEFT JOIN taken t USING (long, node);

CREATE TABLE unfinished AS
SELECT job, s.namespace, s.kind, s.pods, s.gpus // s.pods AS gpus, cpu_milli, memory_bytes, models, submitted_s
FROM jobs j JOIN _job_specs s USING (job)
WHERE j.state = 'pending' AND j.load IS NOT NULL;

CREATE TABLE idle_pods AS
WITH unstarted AS (
    SELECT job, u.gpus, cpu_milli, memory_bytes, models, node, nominated, coalesce(bound_s, created_s) AS since_s
    FROM unfinished u JOIN _pods USING (job)
    WHERE started_s IS NULL AND stopped_s IS NULL
),
fits AS (
    SELECT u.*, long, min(r.node) AS room
    FROM (SELECT DISTINCT gpus, cpu_milli, memory_bytes, models FROM unstarted) u
    JOIN room r ON r.gpus >= u.gpus AND r.cpu_milli >= u.cpu_milli AND r.memory_bytes >= u.memory_bytes AND r.pods > 0
        AND (len(u.models) = 0 OR list_contains(u.models, r.model))
    GROUP BY ALL
)
SELECT long, job, since_s, 'its pod fits on ' || room AS problem
FROM unstarted JOIN fits USING (gpus, cpu_milli, memory_bytes, models)
WHERE node IS NULL
UNION ALL
-- The room kept for a nominated pod is its own.
SELECT long, job, since_s, 'its pod fits on ' || r.node
FROM unstarted u JOIN room r ON r.node = u.nominated
WHERE u.node IS NULL AND least(r.gpus, r.cpu_milli, r.memory_bytes, r.pods) >= 0
UNION ALL
-- A node that we have silenced can look Ready for a long time.
SELECT long, job, since_s, 'its pod was not started by ' || node
FROM unstarted JOIN room r USING (node)
WHERE NOT EXISTS (FROM _hits h WHERE h.target = r.node AND h.over_s >= r.start_s);

CREATE TABLE podless AS
WITH by_pods AS (
    SELECT job, count_if(stopped_s IS NULL OR succeeded) AS present,
        count_if(stopped_s IS NOT NULL AND NOT succeeded) AS failures,
        -- The Job controller counts its backoff from when a pod finished, or else from its deletion deadline.
        max(greatest(ended_s, deleting_s + CASE WHEN ended_s IS NULL THEN grace_s ELSE 0 END)) AS failed_s
    FROM _pods
    GROUP BY job
),
full_quotas AS (
    SELECT namespace, gpus, max(coalesce(to_s, end_s())) AS until_s
    FROM (SELECT DISTINCT namespace, gpus FROM unfinished WHERE gpus > 0) JOIN quotas USING (namespace)
    WHERE used + gpus > quota
    GROUP BY ALL
)
SELECT job, greatest(
        u.submitted_s,
        CASE WHEN p.failures > 0 THEN p.failed_s + least(10 * 2 ** least(p.failures - 1, 10), 600) END,
        -- After a refusal by quota, the controller tries again within a minute.
        CASE WHEN q.until_s >= u.submitted_s - skew_s() THEN q.until_s + 60 END
    ) AS since_s, 'its pods were not created' AS problem
FROM unfinished u LEFT JOIN by_pods p USING (job) LEFT JOIN full_quotas q USING (namespace, gpus)
WHERE u.kind = 'Job' AND coalesce(p.present, 0) < u.pods;

CREATE TABLE idle AS
SELECT long, job, min(since_s) AS since_s, arg_min(problem, since_s) AS problem
FROM (FROM idle_pods UNION ALL BY NAME SELECT long, podless.* FROM podless, stretches) JOIN stretches USING (long)
WHERE since_s <= start_s
GROUP BY ALL;

CREATE TABLE summary AS
SELECT count(*) AS examined, EXISTS (FROM faults) AS applies,
    (
        SELECT count(DISTINCT job) || ' jobs could start, but the run ended too soon to call them stuck'
        FROM idle
        HAVING count(*) > 0
    ) AS doubt
FROM jobs
WHERE submitted_s IS NOT NULL;

SELECT job, since_s, problem
FROM idle
WHERE long AND _undisturbed_since(getvariable('since_s'))
    -- A run that is cut off while the cluster works through a backlog leaves jobs that are slow, not stuck.
    AND (getvariable('ended') = 'settled' OR NOT EXISTS (
        FROM _pods WHERE greatest(created_s, bound_s) > getvariable('since_s')
    ))
ORDER BY since_s, job;
