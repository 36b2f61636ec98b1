CREATE TABLE _volcano_group_events AS
WITH parsed AS (
    SELECT t_s, rv, type, namespace, name, uid, from_json(object, '{
        "metadata": {"ownerReferences": [{"name": "VARCHAR"}], "annotations": {"sla-waiting-time": "VARCHAR"}},
        "spec": {"queue": "VARCHAR", "priorityClassName": "VARCHAR", "minMember": "BIGINT",
            "minResources": "MAP(VARCHAR, VARCHAR)"},
        "status": {"phase": "VARCHAR", "conditions": [{"type": "VARCHAR", "status": "VARCHAR",
            "message": "VARCHAR"}]}}') AS o
    FROM _objects('scheduling.volcano.sh', 'PodGroup')
),
-- An orphan has lost its owner, and is still that job's.
owners AS (SELECT uid, arg_min(o.metadata.ownerReferences[1].name, rv) AS owner FROM parsed GROUP BY uid),
-- One that a pod owns is that pod's job's.
owning AS (SELECT DISTINCT namespace, name AS owner, job AS pods_job FROM _pod_events WHERE job IS NOT NULL)
SELECT t_s, rv, type, namespace, name, born_s,
    coalesce(m.job, pods_job, _job_name(namespace, coalesce(owner, name))) AS job,
    o.spec.queue, o.spec.priorityClassName AS priority, o.spec.minMember AS min_pods, o.spec.minResources AS minimum,
    o.status.phase, o.metadata.annotations['sla-waiting-time'] IS NOT NULL AS has_sla,
    (_condition(o.status.conditions, 'Unschedulable', 'True')).message AS reason
FROM parsed JOIN owners USING (uid) LEFT JOIN (SELECT uid, job, born_s FROM _members) m USING (uid)
LEFT JOIN owning USING (namespace, owner);
