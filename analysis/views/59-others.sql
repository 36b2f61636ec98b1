-- The replicas of a service are one job that was never planned, named after their ReplicaSet.
CREATE TABLE _service_jobs AS
SELECT DISTINCT job, service, tenant AS service_tenant
FROM _pod_events JOIN _services USING (service) JOIN (SELECT uid, job FROM _pods) USING (uid);

-- What other people's jobs ask for, as far as their objects tell.
CREATE TABLE _others AS
WITH local_queues AS (
    SELECT namespace, name, arg_max(object ->> '$.spec.clusterQueue', t_s) AS queue
    FROM _capture_events
    WHERE kind = 'LocalQueue'
    GROUP BY ALL
),
declared AS (
    SELECT m.*, cpu_milli, memory_bytes, coalesce(o.spec.queue, q.queue) AS queue,
        coalesce(o.spec.priorityClassRef.name, o.spec.priorityClassName, o.spec.template.spec.priorityClassName)
            AS class,
        -- Whose word counts most.
        list_position(['Job', 'Pod', 'PodGroup', 'Workload'], kind) AS say,
        list_sum([s.count FOR s IN o.spec.podSets]) AS set_pods,
        coalesce(list_sum([coalesce(s.minCount, s.count) FOR s IN o.spec.podSets]), o.spec.minMember) AS minimum
    FROM _members m LEFT JOIN _pod_requests USING (uid)
    LEFT JOIN local_queues q ON q.namespace = m.namespace AND q.name = o.spec.queueName
),
sets AS (
    SELECT uid, max(_templated(s.template.spec.containers, 'nvidia.com/gpu')) AS gpus_each,
        sum(s.count * _templated(s.template.spec.containers, 'nvidia.com/gpu')) AS gpus,
        max(_templated(s.template.spec.containers, 'cpu')) AS cpu,
        max(_templated(s.template.spec.containers, 'memory')) AS memory
    FROM (SELECT uid, unnest(o.spec.podSets) AS s FROM _members)
    GROUP BY uid
),
by_objects AS (
    SELECT job, any_value(namespace) AS namespace, any_value(root_uid) AS root_uid, any_value(root_kind) AS kind,
        min(born_s) AS at_s, arg_max(queue, say) AS queue, arg_max(class, say) AS class,
        arg_max(o.spec.priority, say) AS rank, max(set_pods) AS set_pods, max(sets.gpus) AS set_gpus,
        max(minimum) AS minimum, max(_quantity(o.spec.minResources['nvidia.com/gpu'])) AS group_gpus,
        max(_templated(o.spec.template.spec.containers, 'nvidia.com/gpu')) AS job_gpus,
        greatest(max(cpu_milli), max(sets.cpu) * 1000) AS cpu_milli,
        greatest(max(memory_bytes), max(sets.memory)) AS memory,
        max(sets.gpus_each) AS set_gpus_each, max(_at(o.status.startTime)) FILTER (listed AND kind = 'Pod') AS running_s
    FROM declared LEFT JOIN sets USING (uid)
    GROUP BY job
),
peaks AS (
    SELECT job, max(pods) AS pods, max(gpus) AS gpus, max(size) AS gpus_each
    FROM (
        SELECT job, size, sum(sign) OVER w AS pods, sum(sign * size) OVER w AS gpus
        FROM (
            SELECT job, gpus AS size, unnest([created_rv, stopped_rv]) AS rv, unnest([1, -1]) AS sign
            FROM _pods
            WHERE contains(job, '/')
        )
        WHERE rv IS NOT NULL
        WINDOW w AS (PARTITION BY job ORDER BY rv, sign DESC ROWS UNBOUNDED PRECEDING)
    )
    GROUP BY job
)
SELECT job, b.namespace, coalesce(b.queue, w.queue, b.namespace) AS account, root_uid, b.kind, at_s, rank, running_s,
    CAST(greatest(p.gpus_each, set_gpus_each, job_gpus) AS BIGINT) AS largest_pod,
    CASE WHEN _recording() THEN account ELSE service_tenant END AS tenant,
    CASE WHEN _recording() THEN class END AS priority,
    CAST(coalesce(set_pods, j.pods, greatest(p.pods, minimum), 1) AS BIGINT) AS pods,
    CAST(coalesce(nullif(set_gpus, 0), j.pods * coalesce(p.gpus_each, job_gpus), greatest(p.gpus, group_gpus), 0)
        AS BIGINT)
        AS gpus,
    -- With no word of a minimum, a job runs as soon as one pod does.
    CAST(coalesce(nullif(minimum, 0), 1) AS BIGINT) AS min_pods,
    CAST(cpu_milli AS BIGINT) AS cpu_milli, CAST(memory AS BIGINT) AS memory_bytes
FROM by_objects b LEFT JOIN _job_objects j USING (job) LEFT JOIN peaks p USING (job)
LEFT JOIN _service_jobs USING (job)
LEFT JOIN (SELECT job, max(queue) AS queue FROM reservations GROUP BY job) w USING (job);
