-- `account` is where the scheduler books a job's GPUs: its queue, or its namespace.
CREATE TABLE _job_specs AS
WITH places AS MATERIALIZED (
    SELECT *, json_extract_string(getvariable('manifest'), '$.namespaces."' || tenant || '"') AS namespace,
        coalesce(json_extract_string(getvariable('cluster'), '$.accounts."' || tenant || '"'), namespace) AS account,
        CAST(coalesce(json_extract(getvariable('priorities'), '$."' || priority || '"'),
            json_extract(getvariable('cluster'), '$.ranks."' || tenant || '"'), '0') AS BIGINT) AS rank
    FROM (SELECT DISTINCT tenant, priority FROM _plan_jobs)
)
SELECT *, coalesce(min_pods, pods) AS needed
FROM (
    SELECT j.*, namespace, account, rank
    FROM _plan_jobs j JOIN places p ON p.tenant = j.tenant AND p.priority IS NOT DISTINCT FROM j.priority
    UNION ALL BY NAME
    SELECT * REPLACE (coalesce(rank, 0) AS rank) FROM _others
);

-- A stretch in which all the pods that a job needs ran.
-- One that has succeeded still counts; one being deleted does not.
CREATE TABLE _whole AS
WITH steps AS (
    SELECT job, gpus, started_rv AS rv, started_s AS t_s, 1 AS step, 1 AS counted FROM _pods
    WHERE started_rv <= coalesce(stopped_rv, started_rv)
    UNION ALL
    SELECT job, gpus, stopped_rv, stopped_s, -1, succeeded::INT - 1 FROM _pods WHERE started_rv <= stopped_rv
),
levels AS (
    SELECT job, rv, t_s, step, sum(counted) OVER w >= needed
        -- Someone else's job may go in steps, or have a head with no GPU. It runs only while a pod with GPUs does.
        AND (load IS NOT NULL OR sum(CASE WHEN p.gpus > 0 OR s.gpus = 0 THEN step ELSE 0 END) OVER w > 0) AS whole
    FROM steps p JOIN _job_specs s USING (job)
    WINDOW w AS (PARTITION BY job ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING)
),
edges AS (FROM levels QUALIFY whole <> lag(whole, 1, false) OVER (PARTITION BY job ORDER BY rv, step DESC))
SELECT job, t_s AS from_s, lead(t_s) OVER (PARTITION BY job ORDER BY rv, step DESC) AS to_s, rv AS from_rv
FROM edges
QUALIFY whole;

/** jobs: A planned or observed job.
  job: Its name. [Other people's](recordings.md#jobs-and-checks) are `namespace/name`.
  namespace, uid, kind: Its object.
  load, tenant, priority: Where it belongs.
  pods, gpus: Its size. GPUs are for all its pods.
  state: `unsent`, `unknown` (no answer came), `refused`, `pending`, `running`, `succeeded`, `failed` or `deleted`.
  due_s, submitted_s: When it was to be sent, and was accepted.
  admitted_s: When Kueue or Volcano first admitted it; elsewhere, when all its pods existed.
  started_s: When all the pods that it needs first ran.
  finished_s: When it ended.
  preemptions: How often it was preempted.
  runtime_s: Its planned run time. NULL is for ever, or not known.
  origin: In a replay, the recorded job, or Slurm's JobID.
*/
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
        bool_or(removed) AS removed, count(*) AS seen
    FROM _pods
    GROUP BY job
),
by_runs AS (SELECT job, min(from_s) AS started_s, bool_or(to_s IS NULL) AS whole FROM _whole GROUP BY job),
by_victims AS (SELECT job, count(*) AS preemptions FROM preemptions GROUP BY job),
by_queues AS (SELECT job, min(admitted_s) AS admitted_s, max(deactivated_s) AS deactivated_s,
        CASE WHEN count(finished_s) = count(*) THEN max(finished_s) END AS finished_s
    FROM workloads GROUP BY job),
joined AS (
    SELECT s.*, coalesce(o.uid, s.root_uid, CASE WHEN s.kind = 'Pod' THEN p.uid END) AS uid,
        coalesce(a.due_s, s.at_s) AS due_s,
        least(a.accepted_s, o.seen_s, p.creations[1], CASE WHEN s.load IS NULL THEN s.at_s END) AS submitted_s,
        CASE WHEN _queued() AND ((s.load IS NOT NULL AND s.bypass IS NULL) OR q.job IS NOT NULL) THEN q.admitted_s
            ELSE p.creations[s.pods] END AS let_in_s,
        -- One that ran before we looked says since when.
        CASE WHEN r.started_s <= start_s() THEN least(r.started_s, s.running_s) ELSE r.started_s END AS started_s,
        -- A workload that Kueue has deactivated stays suspended for good.
        least(q.deactivated_s, CASE
            WHEN o.job IS NOT NULL THEN least(o.succeeded_s, o.failed_s, o.deleted_s)
            -- Of someone else's job we may see only its pods, and its place in a queue.
            WHEN s.load IS NULL THEN CASE WHEN q.job IS NOT NULL THEN q.finished_s
                WHEN p.ended = p.seen THEN p.last_end_s END
            WHEN s.kind = 'Pod' AND p.ended >= s.pods THEN p.last_end_s
        END) AS over_s,
        CASE
            WHEN o.succeeded_s IS NOT NULL OR (s.kind = 'Pod' AND p.successes >= s.pods) THEN 'succeeded'
            WHEN s.load IS NULL AND o.job IS NULL AND over_s IS NOT NULL AND p.successes > 0 THEN 'succeeded'
            WHEN coalesce(o.failed_s, q.deactivated_s) IS NOT NULL THEN 'failed'
            WHEN over_s IS NOT NULL THEN CASE WHEN o.job IS NOT NULL OR p.removed IS NOT FALSE THEN 'deleted'
                ELSE 'failed' END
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
SELECT job, namespace, uid, load, tenant, priority, pods, gpus, state, due_s, submitted_s,
    CASE WHEN let_in_s <= start_s() THEN least(let_in_s, started_s) ELSE let_in_s END AS admitted_s, started_s,
    over_s AS finished_s, preemptions, kind, runtime_s, origin
FROM joined
ORDER BY due_s, job;
