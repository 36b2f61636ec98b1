CREATE TABLE _job_specs AS
WITH observed AS (
    SELECT job, any_value(namespace) AS namespace, count(*) AS pods, max(gpus) AS gpus_each, min(created_s) AS seen_s
    FROM _pods
    GROUP BY job
),
others AS (
    SELECT job, coalesce(j.namespace, p.namespace) AS namespace,
        CASE WHEN j.uid IS NULL THEN 'Pod' ELSE 'Job' END AS kind,
        coalesce(j.pods, p.pods) AS pods, coalesce(j.pods, p.pods) * p.gpus_each AS gpus,
        least(j.seen_s, p.seen_s) AS at_s
    FROM _job_objects j FULL JOIN observed p USING (job)
    WHERE contains(job, '/')
)
SELECT *, coalesce(min_pods, pods) AS needed,
    coalesce(CAST(json_extract(getvariable('priorities'), '$."' || priority || '"') AS BIGINT), 0) AS rank
FROM (
    SELECT *, json_extract_string(getvariable('manifest'), '$.namespaces."' || tenant || '"') AS namespace
    FROM _plan_jobs
    UNION ALL BY NAME
    FROM others
);

-- A stretch in which all the pods that a job needs ran.
-- One that has succeeded still counts; one being deleted does not.
CREATE TABLE _whole AS
WITH steps AS (
    SELECT job, started_rv AS rv, started_s AS t_s, 1 AS step FROM _pods
    WHERE started_rv <= coalesce(stopped_rv, started_rv)
    UNION ALL
    SELECT job, stopped_rv, stopped_s, -1 FROM _pods WHERE started_rv <= stopped_rv AND NOT succeeded
),
levels AS (
    SELECT job, rv, t_s, step,
        sum(step) OVER (PARTITION BY job ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING) >= needed AS whole
    FROM steps JOIN _job_specs USING (job)
),
edges AS (FROM levels QUALIFY whole <> lag(whole, 1, false) OVER (PARTITION BY job ORDER BY rv, step DESC))
SELECT job, t_s AS from_s, lead(t_s) OVER (PARTITION BY job ORDER BY rv, step DESC) AS to_s, rv AS from_rv
FROM edges
QUALIFY whole;

CREATE TABLE jobs AS
WITH asked AS (
    SELECT name AS job, min(due_s) AS due_s, min(done_s) FILTER (outcome = 'ok') AS accepted_s,
        bool_or(outcome = 'unknown') AS unknown
    FROM requests
    WHERE verb = 'create'
    GROUP BY name
),
by_pods AS (
    SELECT job, arg_min(uid, created_rv) AS uid, list(created_s ORDER BY created_rv) AS creations,
        count(ended_s) AS ended, max(ended_s) AS last_end_s, count_if(succeeded) AS successes,
        bool_or(removed) AS removed
    FROM _pods
    GROUP BY job
),
by_runs AS (SELECT job, min(from_s) AS started_s, bool_or(to_s IS NULL) AS whole FROM _whole GROUP BY job),
by_victims AS (SELECT job, count(*) AS preemptions FROM preemptions GROUP BY job),
by_queues AS (SELECT job, min(admitted_s) AS admitted_s, max(deactivated_s) AS deactivated_s
    FROM workloads GROUP BY job),
joined AS (
    SELECT s.*, coalesce(o.uid, CASE WHEN s.kind = 'Pod' THEN p.uid END) AS uid,
        coalesce(a.due_s, s.at_s) AS due_s,
        least(a.accepted_s, o.seen_s, p.creations[1]) AS submitted_s,
        CASE WHEN _queued() THEN q.admitted_s ELSE p.creations[s.pods] END AS admitted_s, r.started_s,
        -- A workload that Kueue has deactivated stays suspended for good.
        least(q.deactivated_s, CASE WHEN s.kind = 'Job' THEN least(o.succeeded_s, o.failed_s, o.deleted_s)
            WHEN p.ended >= s.pods THEN p.last_end_s
        END) AS finished_s,
        CASE
            WHEN o.succeeded_s IS NOT NULL OR (s.kind = 'Pod' AND p.successes >= s.pods) THEN 'succeeded'
            WHEN coalesce(o.failed_s, q.deactivated_s) IS NOT NULL THEN 'failed'
            WHEN finished_s IS NOT NULL THEN CASE WHEN s.kind = 'Job' OR p.removed THEN 'deleted' ELSE 'failed' END
            WHEN r.whole THEN 'running'
            WHEN submitted_s IS NOT NULL THEN 'pending'
            WHEN a.unknown THEN 'unknown'
            WHEN a.job IS NOT NULL THEN 'refused'
            ELSE 'unsent'
        END AS state,
        CAST(coalesce(v.preemptions, 0) AS BIGINT) AS preemptions
    FROM _job_specs s
    LEFT JOIN asked a ON a.job = s.job
    LEFT JOIN _job_objects o ON o.job = s.job
    LEFT JOIN by_pods p ON p.job = s.job
    LEFT JOIN by_runs r ON r.job = s.job
    LEFT JOIN by_victims v ON v.job = s.job
    LEFT JOIN by_queues q ON q.job = s.job
)
SELECT job, namespace, uid, load, tenant, priority, pods, gpus, state, due_s, submitted_s, admitted_s, started_s,
    finished_s, preemptions, kind, runtime_s
FROM joined
ORDER BY due_s, job;

-- A stretch in which a submitted or refused job did not run whole: before its first start, and after losing a pod.
-- `to_s` is NULL if it never ran again; `wait_s` is then a lower bound.
CREATE TABLE waits AS
WITH stretches AS (
    SELECT job, due_s AS from_s, started_s AS to_s, true AS first FROM jobs
    WHERE submitted_s IS NOT NULL OR state = 'refused'
    UNION ALL
    SELECT job, w.to_s, lead(w.from_s) OVER (PARTITION BY job ORDER BY w.from_rv), false
    FROM _whole w JOIN _job_specs s USING (job)
    -- Nothing replaces a bare pod, or one that was planned to fail.
    WHERE s.kind = 'Job' AND s.fails IS NOT TRUE
    QUALIFY w.to_s IS NOT NULL
)
SELECT job, first, from_s, to_s, greatest(0, coalesce(to_s, finished_s, end_s()) - from_s) AS wait_s
FROM stretches JOIN jobs USING (job)
WHERE first OR to_s IS NOT NULL OR state <> 'succeeded';

-- A stretch in which a pod or a job in line wanted GPUs, its tenant's quota had room, and the scheduler had none for it
-- or had left it unanswered. A pod that a ResourceQuota has no room for never gets that far.
CREATE TABLE _unplaced AS
WITH wanting AS (
    SELECT job, namespace, gpus, least(unschedulable_s, schedulable_s + skew_s()) AS from_s,
        least(bound_s, stopped_s, end_s()) AS to_s, getvariable('scheduler') = 'volcano' AS uncharged
    FROM _pods
    UNION ALL
    SELECT job, namespace, gpus, from_s + skew_s(), coalesce(to_s, end_s()), true
    FROM _in_line JOIN _job_specs USING (job)
    WHERE kind = 'Job' OR getvariable('scheduler') = 'kueue'
),
limited AS (FROM quotas WHERE quota IS NOT NULL)
SELECT job, gpus, greatest(w.from_s, q.from_s) AS from_s, least(w.to_s, q.to_s) AS to_s
FROM wanting w
LEFT JOIN limited q ON uncharged AND q.namespace = w.namespace AND q.from_s < w.to_s
    AND coalesce(q.to_s, end_s()) > w.from_s
WHERE gpus > 0 AND w.from_s < w.to_s AND coalesce(q.used + gpus <= q.quota, true);

-- Whether what has stood undone since `t_s` is stuck. In a run that was cut off while the cluster worked through a
-- backlog, it may only be slow.
CREATE MACRO _at_rest_since(t_s) AS _undisturbed_since(t_s)
    AND (getvariable('ended') = 'settled' OR NOT EXISTS (FROM _pods WHERE greatest(created_s, bound_s) > t_s));
