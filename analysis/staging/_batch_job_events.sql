-- SuccessCriteriaMet and FailureTarget come first; Complete and Failed wait for pods that a dead node never releases.
CREATE VIEW _batch_job_events AS
WITH parsed AS (
    SELECT t_s, rv, type, listed, namespace, name, uid, CASE type WHEN 'ADDED' THEN object END AS first,
        from_json(object, '{
        "metadata": {"ownerReferences": [{"kind": "VARCHAR"}]},
        "spec": {"parallelism": "BIGINT", "completions": "BIGINT", "suspend": "BOOLEAN", "backoffLimit": "BIGINT",
            "backoffLimitPerIndex": "BIGINT", "podReplacementPolicy": "VARCHAR"},
        "status": {"succeeded": "BIGINT", "active": "BIGINT", "failed": "BIGINT", "failedIndexes": "VARCHAR",
            "startTime": "VARCHAR", "completionTime": "VARCHAR",
            "conditions": [{"type": "VARCHAR", "status": "VARCHAR"}]}}') AS o
    FROM _objects('batch', 'Job')
)
SELECT t_s, rv, type, listed, 'batch' AS api_group, 'Job' AS kind, namespace, name, uid,
    least(o.spec.parallelism, o.spec.completions) AS pods, o.spec.completions,
    coalesce(o.spec.suspend OR o.spec.parallelism = 0, false) AS suspended,
    least(o.spec.backoffLimit, o.spec.backoffLimitPerIndex) AS retries, o.status.succeeded AS successes,
    list_sum([
        TRY_CAST(split_part(span, '-', -1) AS BIGINT) - TRY_CAST(split_part(span, '-', 1) AS BIGINT) + 1
        FOR span IN string_split(o.status.failedIndexes, ',')
    ]) AS given_up,
    greatest(o.status.active, o.status.succeeded, o.status.failed) > 0 OR list_contains(reached, 'Failed') AS had_pods,
    CASE WHEN listed THEN _at(o.status.startTime) END AS stamped_start_s,
    CASE WHEN listed THEN _at(o.status.completionTime) END AS stamped_end_s,
    list_has_any(reached, ['SuccessCriteriaMet', 'Complete']) AS succeeded,
    list_has_any(reached, ['FailureTarget', 'Failed']) AS failed,
    o.spec.podReplacementPolicy = 'Failed' AS awaits_old_pods,
    CASE WHEN first IS NOT NULL THEN [{'name': 'main', 'pods': pods, 'spec': first ->> '$.spec.template.spec'}] END
        AS templates
FROM (SELECT *, [c.type FOR c IN o.status.conditions IF c.status = 'True'] AS reached FROM parsed)
WHERE NOT is_operated(o.metadata.ownerReferences[1].kind);
