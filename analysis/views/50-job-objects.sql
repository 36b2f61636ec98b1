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
        coalesce(max(o.status.succeeded), 0) AS successes, 0 AS restarts,
        min(t_s) FILTER (list_has_any(reached, ['SuccessCriteriaMet', 'Complete'])) AS succeeded_s,
        min(t_s) FILTER (list_has_any(reached, ['FailureTarget', 'Failed'])) AS failed_s,
        min(t_s) FILTER (type = 'DELETED') AS deleted_s
    FROM flat
    GROUP BY job
)
SELECT * REPLACE (coalesce(deleted_s, _vanished_s('Job', last_s)) AS deleted_s) FROM lives;
