-- A PodGroup of Kubernetes' own. One that is preempted only as a whole is `whole`.
CREATE TABLE _pod_groups AS
WITH lives AS (
    SELECT uid, any_value(namespace) AS namespace, any_value(name) AS workload, min(t_s) AS created_s, max(t_s) AS last_s,
        arg_max(type, rv) = 'DELETED' AS gone, min((object ->> '$.spec.schedulingPolicy.gang.minCount')::BIGINT) AS min_pods,
        arg_max(object, rv) AS object
    FROM _objects('scheduling.k8s.io', 'PodGroup')
    GROUP BY uid
)
SELECT uid, namespace, workload, coalesce(job, _job_name(namespace, workload)) AS job, created_s, min_pods,
    CASE WHEN gone THEN last_s ELSE _vanished_s('scheduling.k8s.io', 'PodGroup', last_s) END AS gone_s,
    object ->> '$.spec.priorityClassName' AS priority, json_exists(object, '$.spec.disruptionMode.all') AS whole,
    (object ->> '$.spec.schedulingPolicy.gang.minCount')::BIGINT AS last_min_pods,
    object ->> '$.spec.schedulingConstraints.topology[0].key' AS topology_key,
    object ->> '$.status.conditions[0].reason' AS reason
FROM lives
LEFT JOIN (SELECT namespace, pod_group AS workload, arg_min(job, created_rv) AS job FROM _pods GROUP BY ALL)
    USING (namespace, workload);
