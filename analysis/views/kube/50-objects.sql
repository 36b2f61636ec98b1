-- What kube-scheduler's own objects say of jobs and quota.

-- SuccessCriteriaMet and FailureTarget come first; Complete and Failed wait for pods that a dead node never releases.
CREATE TABLE _job_objects AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, namespace, name, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/run": "VARCHAR"}},
        "spec": {"parallelism": "BIGINT"},
        "status": {"succeeded": "BIGINT", "conditions": [{"type": "VARCHAR", "status": "VARCHAR"}]}}') AS o
    FROM _capture_events
    WHERE kind = 'Job' AND t_s <= end_s()
),
flat AS (
    SELECT *, [c.type FOR c IN o.status.conditions IF c.status = 'True'] AS reached,
        CASE WHEN o.metadata.labels['stormgpu.io/run'] = getvariable('run_id') THEN name
            ELSE namespace || '/' || name
        END AS job
    FROM parsed
),
lives AS (
    SELECT job, arg_min(namespace, rv) AS namespace, arg_min(uid, rv) AS uid, count(DISTINCT uid) AS copies,
        max(o.spec.parallelism) AS pods, min(t_s) AS seen_s, max(t_s) AS last_s,
        coalesce(max(o.status.succeeded), 0) AS successes,
        min(t_s) FILTER (list_has_any(reached, ['SuccessCriteriaMet', 'Complete'])) AS succeeded_s,
        min(t_s) FILTER (list_has_any(reached, ['FailureTarget', 'Failed'])) AS failed_s,
        min(t_s) FILTER (type = 'DELETED') AS deleted_s
    FROM flat
    GROUP BY job
)
SELECT * REPLACE (coalesce(deleted_s, _vanished_s('Job', last_s)) AS deleted_s) FROM lives;

-- A tenant's GPU quota over a stretch of time, and what the quota system had charged to it.
CREATE TABLE quotas AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, namespace, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}},
        "status": {"hard": {"requests.nvidia.com/gpu": "VARCHAR"},
                   "used": {"requests.nvidia.com/gpu": "VARCHAR"}}}') AS o
    FROM _capture_events
    WHERE kind = 'ResourceQuota' AND t_s <= end_s()
)
SELECT o.metadata.labels['stormgpu.io/tenant'] AS tenant, namespace, t_s AS from_s,
    lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s) AS to_s,
    CAST(_quantity(o.status.hard['requests.nvidia.com/gpu']) AS BIGINT) AS quota,
    CAST(_quantity(o.status.used['requests.nvidia.com/gpu']) AS BIGINT) AS used, rv AS from_rv
FROM parsed
QUALIFY type <> 'DELETED' AND quota IS NOT NULL
ORDER BY namespace, rv;

-- ResourceQuota charges a pod from its creation until it ends, or until it has outstayed its grace period.
CREATE TABLE _charges AS
WITH heard AS (SELECT t_s, max(rv) AS rv FROM _pod_events WHERE NOT listed GROUP BY t_s),
deadlines AS (
    -- A deletion that we heard of late may have been asked for at any time since the gap began.
    SELECT uid, deleting_rv, grace_s - skew_s() + least(deleting_s, (
        SELECT min(g.from_s) FROM gaps g WHERE g.kind = 'Pod' AND deleting_s BETWEEN g.from_s AND g.to_s + skew_s()
    )) AS deadline_s
    FROM _pods
    WHERE deleting_s IS NOT NULL AND grace_s IS NOT NULL
),
overdue AS (
    SELECT uid, greatest(heard.rv, deleting_rv) AS rv FROM deadlines ASOF LEFT JOIN heard ON heard.t_s <= deadline_s
)
SELECT namespace, pod AS charged, gpus, created_s AS from_s, creation_seen AS seen, created_rv AS from_rv,
    least(alive_until_rv, overdue.rv + 1) AS until_rv
FROM _pods LEFT JOIN overdue USING (uid)
WHERE gpus > 0;
