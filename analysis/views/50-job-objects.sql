-- SuccessCriteriaMet and FailureTarget come first; Complete and Failed wait for pods that a dead node never releases.
CREATE TABLE _job_objects AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/job": "VARCHAR"}},
        "spec": {"parallelism": "BIGINT", "completions": "BIGINT", "suspend": "BOOLEAN"},
        "status": {"succeeded": "BIGINT", "active": "BIGINT", "failed": "BIGINT", "failedIndexes": "VARCHAR",
            "startTime": "VARCHAR", "completionTime": "VARCHAR",
            "conditions": [{"type": "VARCHAR", "status": "VARCHAR"}]}}') AS o
    FROM _capture_events
    WHERE kind = 'Job' AND t_s <= end_s()
),
flat AS (
    SELECT *, [c.type FOR c IN o.status.conditions IF c.status = 'True'] AS reached,
        coalesce(list_sum([
            TRY_CAST(split_part(span, '-', -1) AS BIGINT) - TRY_CAST(split_part(span, '-', 1) AS BIGINT) + 1
            FOR span IN string_split(o.status.failedIndexes, ',')
        ]), 0)::BIGINT AS given_up,
        coalesce(o.status.succeeded, 0) + given_up AS settled,
        coalesce(their_job, o.metadata.labels['stormgpu.io/job'], namespace || '/' || name) AS job
    FROM parsed LEFT JOIN _theirs USING (uid)
    WHERE is_root IS NOT FALSE
),
lives AS (
    SELECT job, arg_min(namespace, rv) AS namespace, arg_min(uid, rv) AS uid, count(DISTINCT uid) AS copies,
        max(o.spec.parallelism) AS pods, min(t_s) AS seen_s, max(t_s) AS last_s,
        coalesce(max(o.status.succeeded), 0) AS successes, 0 AS restarts,
        -- Its pods that have failed for good; how many are neither that nor done, and since when.
        max(given_up) AS given_up, arg_max(o.spec.completions - settled, rv) AS remaining,
        arg_min(t_s, (-settled, rv)) AS remaining_s,
        min(least(t_s, CASE WHEN listed THEN _at(o.status.startTime) END))
            FILTER (o.spec.suspend IS NOT TRUE AND o.spec.parallelism > 0) AS resumed_s,
        CASE WHEN arg_max(o.spec.suspend, rv) THEN max(t_s) END AS suspended_s,
        list(t_s) FILTER (o.spec.suspend) AS seen_suspended_s,
        list({'t_s': t_s, 'successes': o.status.succeeded}) FILTER (o.status.succeeded > 0) AS counted,
        arg_min(coalesce(greatest(o.status.active, o.status.succeeded, o.status.failed) > 0
            OR list_contains(reached, 'Failed'), false), rv)
            AS had_pods,
        min(least(t_s, CASE WHEN listed AND t_s <= start_s() THEN _at(o.status.completionTime) END))
            FILTER (list_has_any(reached, ['SuccessCriteriaMet', 'Complete'])) AS succeeded_s,
        min(t_s) FILTER (list_has_any(reached, ['FailureTarget', 'Failed'])) AS failed_s,
        min(t_s) FILTER (type = 'DELETED') AS deleted_s
    FROM flat
    GROUP BY job
)
SELECT * REPLACE (coalesce(deleted_s, _vanished_s('Job', last_s)) AS deleted_s) FROM lives;

-- A batch Job has no minimum that an operator could raise.
CREATE VIEW _enlarged AS SELECT '' AS job, 0::BIGINT AS needed, 0.0::DOUBLE AS t_s WHERE false;
