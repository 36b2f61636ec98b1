-- A vcjob runs all its pods again each time that it restarts.
CREATE TABLE _job_objects AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, namespace, uid,
        coalesce(their_job, _job_name(namespace, name)) AS job,
        from_json(object, '{"spec": {"tasks": [{"replicas": "BIGINT"}]},
            "status": {"succeeded": "BIGINT", "retryCount": "BIGINT", "state": {"phase": "VARCHAR"}}}') AS o
    FROM _capture_events LEFT JOIN _theirs USING (uid)
    WHERE kind = 'Job' AND is_root IS NOT FALSE AND t_s <= end_s()
),
lives AS (
    SELECT job, arg_min(namespace, rv) AS namespace, arg_min(uid, rv) AS uid, count(DISTINCT uid) AS copies,
        CAST(max(list_sum([task.replicas FOR task IN o.spec.tasks])) AS BIGINT) AS pods,
        min(t_s) AS seen_s, max(t_s) AS last_s,
        coalesce(max(o.status.succeeded), 0) AS successes, coalesce(max(o.status.retryCount), 0) AS restarts,
        0 AS given_up, NULL::BIGINT AS remaining, NULL::DOUBLE AS remaining_s,
        NULL::DOUBLE AS resumed_s, NULL::DOUBLE AS suspended_s, NULL::DOUBLE[] AS seen_suspended_s, false AS had_pods,
        NULL::STRUCT(t_s DOUBLE, successes BIGINT)[] AS counted,
        min(t_s) FILTER (o.status.state.phase = 'Completed') AS succeeded_s,
        min(t_s) FILTER (o.status.state.phase IN ('Failed', 'Terminated', 'Aborted')) AS failed_s,
        min(t_s) FILTER (type = 'DELETED') AS deleted_s
    FROM parsed
    GROUP BY job
)
SELECT * REPLACE (coalesce(deleted_s, _vanished_s('Job', last_s)) AS deleted_s) FROM lives;

-- A job whose minimum an operator has raised.
CREATE VIEW _enlarged AS
SELECT name AS job, arg_max(needed, rv) AS needed, arg_min(t_s, (-needed, rv)) AS t_s
FROM (
    SELECT name, t_s, CAST(resource_version AS BIGINT) AS rv, CAST(object ->> '$.spec.minAvailable' AS BIGINT) AS needed
    FROM _capture_events
    WHERE kind = 'Job' AND t_s <= end_s() AND _altered(name)
)
GROUP BY name
HAVING arg_max(needed, rv) = max(needed) AND max(needed) > arg_min(needed, rv);
