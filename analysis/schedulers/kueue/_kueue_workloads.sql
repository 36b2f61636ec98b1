-- Each version of a Workload. `nth` counts its reservations.
CREATE TABLE _kueue_workloads AS
WITH parsed AS (
    SELECT t_s, rv, type, listed, namespace, name, uid, from_json(object, '{
        "metadata": {"ownerReferences": [{"name": "VARCHAR"}]},
        "spec": {"active": "BOOLEAN", "priority": "BIGINT", "queueName": "VARCHAR",
            "priorityClassRef": {"name": "VARCHAR"},
            "podSets": [{"name": "VARCHAR", "count": "BIGINT", "minCount": "BIGINT"}]},
        "status": {
            "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR", "message": "VARCHAR",
                "lastTransitionTime": "VARCHAR"}],
            "admission": {"clusterQueue": "VARCHAR", "podSetAssignments": [{"name": "VARCHAR", "count": "BIGINT",
                "flavors": "MAP(VARCHAR, VARCHAR)", "resourceUsage": "MAP(VARCHAR, VARCHAR)",
                    "topologyAssignment": "JSON"}]},
            "admissionChecks": [{"name": "VARCHAR", "state": "VARCHAR", "message": "VARCHAR",
                "requeueAfterSeconds": "BIGINT"}],
            "reclaimablePods": [{"name": "VARCHAR", "count": "BIGINT"}], "requeueState": {"requeueAt": "VARCHAR"}}}')
                AS o
    FROM _objects('kueue.x-k8s.io', 'Workload')
),
-- An orphan has lost its owner, and is still that job's.
lives AS (
    SELECT *, _vanished_s('kueue.x-k8s.io', 'Workload', last_s) AS vanished_s
    FROM (SELECT uid, arg_min(o.metadata.ownerReferences[1].name, rv) AS owner, max(t_s) AS last_s FROM parsed
        GROUP BY uid)
),
flat AS (
    SELECT t_s, rv, listed, namespace, name, uid, vanished_s,
        coalesce(their_job, _job_name(namespace, coalesce(owner, name))) AS job,
            coalesce(o.spec.active, true) AS active,
        o.spec.priority AS rank, o.spec.priorityClassRef.name AS priority, o.spec.queueName AS local_queue,
        o.spec.podSets AS asked, type = 'DELETED'
            OR _condition(o.status.conditions, 'Finished', 'True') IS NOT NULL AS over,
        _condition(o.status.conditions, 'QuotaReserved', 'True') IS NOT NULL AND NOT over AS reserved,
        _condition(o.status.conditions, 'Admitted', 'True') IS NOT NULL AND NOT over AS admitted,
        _condition(o.status.conditions, 'QuotaReserved', 'False') AS waiting,
        _condition(o.status.conditions, 'Evicted', 'True') AS evicted,
        _condition(o.status.conditions, 'Preempted', 'True') AS preempted,
        coalesce(o.status.admissionChecks, []) AS checks,
        -- It is out of line until it is requeued, which a backoff or a check's Retry can delay.
        active AND NOT (reserved OR over) AND _condition(o.status.conditions, 'Requeued', 'False') IS NULL
            AND NOT list_has_any([c.state FOR c IN checks], ['Retry', 'Rejected']) AS lined_up,
        _at(o.status.requeueState.requeueAt) AS requeue_s, o.status.admission.clusterQueue AS queue,
        o.status.admission.podSetAssignments AS sets, o.status.reclaimablePods AS reclaimable,
        CASE WHEN listed THEN
            list_max([_at(c.lastTransitionTime) FOR c IN o.status.conditions IF c.type IN ('Evicted', 'Requeued')])
        END AS back_s
    FROM parsed JOIN lives USING (uid) LEFT JOIN _theirs USING (uid)
),
stepped AS (
    SELECT *, reserved AND NOT lag(reserved, 1, false) OVER w AS begins, lead(t_s) OVER w AS next_s,
        lead(rv) OVER w AS next_rv
    FROM flat
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
)
SELECT *, CAST(count_if(begins) OVER (PARTITION BY uid ORDER BY rv, t_s) AS BIGINT) AS nth FROM stepped;
