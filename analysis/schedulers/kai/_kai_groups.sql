-- A PodGroup. One that names no class that exists ranks as the cluster's default, or as 50.
CREATE TABLE _kai_groups AS
WITH lives AS (
    SELECT namespace, name AS workload, min(t_s) AS created_s, max(t_s) AS last_s, arg_max(type, rv) = 'DELETED' AS gone,
        max(t_s) FILTER (type = 'ADDED') AS made_s, arg_min((object ->> '$.spec.minMember')::BIGINT, rv) AS min_pods,
        count(DISTINCT object ->> ['$.spec.priorityClassName', '$.spec.preemptibility']) = 1 AS steady,
        from_json(arg_max(object, rv), '{"spec": {"queue": "VARCHAR", "priorityClassName": "VARCHAR",
            "preemptibility": "VARCHAR"},
            "status": {"schedulingConditions": [{"reasons": [{"reason": "VARCHAR"}]}]}}') AS o
    FROM _objects('scheduling.run.ai', 'PodGroup')
    GROUP BY namespace, name
),
classes AS (
    SELECT name AS priority, arg_max((object ->> '$.value')::BIGINT, rv) AS value,
        arg_max_null((object ->> '$.globalDefault')::BOOLEAN, rv) AS usual
    FROM _objects('scheduling.k8s.io', 'PriorityClass')
    GROUP BY name
    HAVING arg_max(type, rv) <> 'DELETED'
)
SELECT namespace, workload, job, o.spec.queue, o.spec.priorityClassName AS priority, min_pods, created_s, made_s,
    CASE WHEN gone THEN last_s ELSE _vanished_s('scheduling.run.ai', 'PodGroup', last_s) END AS gone_s,
    o.status.schedulingConditions[-1].reasons[1].reason AS reason,
    coalesce(value, usual_value, 50) AS rank,
    coalesce(nullif(o.spec.preemptibility, '') = 'non-preemptible', rank >= 100) AS protected,
    protected AND steady AS always_protected
FROM lives
JOIN (SELECT namespace, pod_group AS workload, arg_min(job, created_rv) AS job FROM _pods GROUP BY ALL)
    USING (namespace, workload)
LEFT JOIN classes c ON c.priority = o.spec.priorityClassName
CROSS JOIN (SELECT max(value) FILTER (usual) AS usual_value FROM classes);
