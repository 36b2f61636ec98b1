/** job_specs: What a job asks for, as it was observed. The plan adds its times, and stands in for a job that was never
    seen.
  job, namespace, kind, load, tenant, priority, pods, gpus, runtime_s, origin: As in `jobs`.
  account: Where the scheduler books it: its queue, or else its namespace.
  queued: It is to be admitted before it has pods, or before they are placed.
  rank: Its last priority.
  min_pods: The fewest pods that it first said it can run with.
  needed: The fewest that it ever did.
  shape, placement, cpu_milli, memory_bytes, grace_s: Of its largest pods. See `shapes`.
  mixed: It has pods of several shapes.
  accelerated: Some of its pods ask for GPUs or other devices.
  at_s, running_s: When it was planned or made, and since when it says it had run before it was first seen.
  fails, shutdown_s, time_limit_s, deadline_s, topology, bypass: As planned.
  gpu_share, partition: The share of a GPU, or the MIG profile, that each of its largest pods was planned to have.
  templated, staged: It is made from a load's `template`, and some of its pods are made only once others run.
  retries: How many pods it can lose and not fail.
  successes_needed: How many of its pods must succeed for it to be complete.
  creators: The controllers that make its pods, its own first.
  pods_first: Its pods exist before it is admitted.
  root_uid: For one that is in no plan, the object at its top.
*/
CREATE TABLE job_specs AS
WITH asked AS (
    SELECT job, sum(pods)::BIGINT AS pods, sum(pods * gpus)::BIGINT AS gpus, bool_and(declared) AS declared,
        count(DISTINCT shape) > 1 AS mixed, bool_or(accelerated) AS accelerated,
        unnest(arg_max({shape: shape, placement: placement, cpu_milli: cpu_milli, memory_bytes: memory_bytes,
            grace_s: grace_s, priority: priority}, (gpus, cpu_milli, memory_bytes, shape)))
    FROM pod_sets JOIN shapes USING (shape)
    GROUP BY job
),
lined AS (
    SELECT job, arg_max(queue, created_s) AS queue, arg_max(priority, created_s) AS priority,
        arg_min(nullif(min_pods, 0), created_s) AS min_pods, max(min_gpus) AS min_gpus,
        bool_or(follows_pods IS NOT TRUE) AS held
    FROM workloads
    GROUP BY job
),
known AS (
    SELECT p.*, t.namespace, t.account,
        coalesce((_manifest('priorities') ->> ('$."' || priority || '"'))::BIGINT,
            (_manifest('ranks') ->> ('$."' || tenant || '"'))::BIGINT) AS rank
    FROM _plan_jobs p LEFT JOIN tenants t USING (tenant)
    UNION ALL BY NAME
    FROM _others
)
SELECT job, k.namespace, k.kind, load,
    CASE WHEN bypass IS NULL THEN coalesce(w.queue, k.account, k.namespace) ELSE k.namespace END AS account,
    coalesce(k.tenant, service_tenant, CASE WHEN is_recording() THEN coalesce(w.queue, k.namespace) END) AS tenant,
    CASE WHEN is_recording() THEN coalesce(w.priority, a.priority) ELSE k.priority END AS priority,
    CASE WHEN a.declared THEN a.pods ELSE coalesce(greatest(k.pods, w.min_pods), 1) END AS pods,
    CASE WHEN a.declared OR (load IS NOT NULL AND k.kind = 'Pod') THEN coalesce(a.gpus, k.gpus)
        ELSE coalesce(greatest(k.gpus, w.min_gpus), 0)
    END AS gpus,
    held IS TRUE OR (trait('admits') AND load IS NOT NULL AND bypass IS NULL) AS queued,
    coalesce(r.rank, k.rank, 0) AS rank,
    -- With no word of a minimum, a job that is in no plan runs as soon as one pod does.
    coalesce(w.min_pods, k.min_pods, CASE WHEN load IS NULL THEN 1 WHEN a.declared THEN a.pods ELSE k.pods END)
        AS min_pods,
    least(o.fewest_pods, CASE WHEN k.template IS NOT NULL THEN coalesce(k.min_pods, k.pods)
        ELSE coalesce(w.min_pods, k.min_pods, CASE WHEN load IS NULL THEN 1 ELSE k.pods END)
    END) AS needed,
    shape, placement, coalesce(a.cpu_milli, k.cpu_milli) AS cpu_milli,
        coalesce(a.memory_bytes, k.memory_bytes) AS memory_bytes,
    coalesce(a.grace_s, k.grace_s, 30) AS grace_s, mixed IS TRUE AS mixed,
    accelerated IS TRUE OR coalesce(greatest(k.gpus, w.min_gpus), 0) > 0
        OR job IN (SELECT job FROM _fractions JOIN _pods USING (uid)) AS accelerated, at_s, running_s, runtime_s, origin,
    fails, shutdown_s, time_limit_s, deadline_s, topology, bypass, k.gpu_share, k.partition,
    k.template IS NOT NULL AS templated,
    k.staged IS TRUE AS staged, least(o.retries, k.retries) AS retries,
    CASE WHEN templated THEN least(coalesce(k.successes_needed, 1), o.completions) ELSE needed END AS successes_needed,
    CASE WHEN operators IS NOT NULL OR o.api_group = 'batch' THEN list_append(operators, 'controller-manager')
        ELSE [trait('creator')]
    END AS creators,
    k.kind = 'Pod' OR n.pods_first IS TRUE OR (trait('admits') AND NOT trait('reserves_quota')
        AND creators[1] <> trait('creator')) AS pods_first, root_uid
FROM known k LEFT JOIN asked a USING (job) LEFT JOIN lined w USING (job) LEFT JOIN job_objects o USING (job)
LEFT JOIN (FROM ranks WHERE to_s = 'inf') r USING (job)
LEFT JOIN (SELECT kind, operators, pods_first FROM _job_kinds) n ON n.kind = k.kind;
