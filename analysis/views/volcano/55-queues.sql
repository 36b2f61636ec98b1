-- Volcano's PodGroups and Queues.

-- A restart makes a new PodGroup of the same name.
CREATE TABLE _pod_groups AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, namespace, name, uid, their_job, born_s,
        from_json(object, '{
        "metadata": {"ownerReferences": [{"name": "VARCHAR"}]}, "spec": {"queue": "VARCHAR"},
        "status": {"phase": "VARCHAR", "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "message": "VARCHAR"}]}}'
    ) AS o
    FROM _capture_events LEFT JOIN (SELECT uid, job AS their_job, born_s FROM _members) USING (uid)
    WHERE kind = 'PodGroup' AND t_s <= end_s()
),
-- An orphan has lost its owner, and is still that job's.
owners AS (SELECT uid, arg_min(o.metadata.ownerReferences[1].name, rv) AS owner FROM parsed GROUP BY uid)
SELECT coalesce(their_job, _job_name(namespace, coalesce(owner, name))) AS job,
    any_value(name) AS workload,
    any_value(o.spec.queue) AS queue, min(t_s) AS created_s, min(born_s) AS born_s,
    min(t_s) FILTER (o.status.phase <> 'Pending') AS admitted_s, admitted_s AS reserved_s,
    CASE WHEN arg_max(type = 'DELETED' OR o.status.phase = 'Completed', rv) THEN max(t_s) END AS finished_s,
    arg_max((_condition(o.status.conditions, 'Unschedulable', 'True')).message, rv) AS reason
FROM parsed JOIN owners USING (uid)
GROUP BY job;

INSERT INTO workloads BY NAME SELECT * EXCLUDE (born_s) FROM _pod_groups;
INSERT INTO _in_line SELECT job, created_s, least(admitted_s, finished_s) FROM _pod_groups;
INSERT INTO _unadmitted
SELECT job, least(born_s, created_s), least(admitted_s, finished_s) AS to_s FROM _pod_groups
WHERE to_s IS DISTINCT FROM created_s;
INSERT INTO _admissions BY NAME SELECT job, admitted_s AS from_s FROM _pod_groups WHERE admitted_s IS NOT NULL;
INSERT INTO _duties
SELECT 'volcano-controller', job, j.seen_s, w.created_s FROM _job_objects j LEFT JOIN workloads w USING (job);

CREATE TABLE _volcano_queues AS
SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, name, from_json(object, '{
    "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}},
    "spec": {"capability": {"nvidia.com/gpu": "VARCHAR"}, "deserved": {"nvidia.com/gpu": "VARCHAR"},
             "guarantee": {"resource": {"nvidia.com/gpu": "VARCHAR"}}},
    "status": {"allocated": {"nvidia.com/gpu": "VARCHAR"}}}') AS o
FROM _capture_events
WHERE kind = 'Queue' AND t_s <= end_s();

INSERT INTO quotas BY NAME
SELECT coalesce(CASE WHEN NOT _recording() THEN o.metadata.labels['stormgpu.io/tenant'] END, CASE
    WHEN _shared() THEN name END) AS tenant,
    name AS namespace, t_s AS from_s,
    lead(t_s) OVER (PARTITION BY name ORDER BY rv, t_s) AS to_s, _gpus(o.spec.capability['nvidia.com/gpu']) AS quota,
    coalesce(_gpus(o.status.allocated['nvidia.com/gpu']), 0) AS used, rv AS from_rv,
    _gpus(o.spec.deserved['nvidia.com/gpu']) AS nominal
FROM _volcano_queues
QUALIFY type <> 'DELETED' AND tenant IS NOT NULL
ORDER BY name, rv;

-- A queue is charged for a pod from its binding until it is told to stop. A victim is let go before it is told.
INSERT INTO _charges BY NAME
SELECT coalesce(g.queue, namespace) AS namespace, pod AS charged, gpus, bound_s AS from_s, binding_seen AS seen,
    bound_rv AS from_rv,
    least(alive_until_rv, CASE WHEN preempted THEN coalesce(h.rv, 0) ELSE deleting_rv END) AS until_rv, ended_s AS to_s
FROM _pods p LEFT JOIN (SELECT job, queue FROM _pod_groups WHERE _shared()) g USING (job)
ASOF LEFT JOIN _pod_clock h ON h.t_s <= p.deleting_s - skew_s()
WHERE gpus > 0 AND bound_s IS NOT NULL AND (g.queue IS NOT NULL OR NOT _shared())
    AND job NOT IN (SELECT s.job FROM _plan_jobs s WHERE bypass IS NOT NULL);
