-- A vcjob runs all its pods again each time that it restarts, which only a policy for PodFailed does after a failure.
SELECT t_s, rv, type, listed, 'batch.volcano.sh' AS api_group, 'Job' AS kind, namespace, name, uid,
    true AS reuses_names, true AS awaits_old_pods, len([
        p FOR p IN list_concat(o.spec.policies, flatten([task.policies FOR task IN o.spec.tasks]))
        IF (p ->> 'action') = 'RestartJob' AND regexp_matches(p, 'PodEvicted|"\*"')
    ]) > 0 AS restarts_whole,
    list_sum([task.replicas FOR task IN o.spec.tasks]) AS pods, pods AS completions, o.spec.minAvailable AS minimum,
    CASE WHEN contains(o.spec.policies::VARCHAR, 'PodFailed') THEN o.spec.maxRetry ELSE 0 END AS retries,
    o.status.succeeded AS successes, o.status.retryCount AS restarts, o.status.state.phase = 'Completed' AS succeeded,
    o.status.state.phase IN ('Failed', 'Terminated', 'Aborted') AS failed,
    CASE type WHEN 'ADDED' THEN [
        {'name': task.name, 'pods': task.replicas, 'spec': task.template.spec::VARCHAR} FOR task IN o.spec.tasks
    ] END AS templates
FROM (
    SELECT *, from_json(object, '{"spec": {"minAvailable": "BIGINT", "maxRetry": "BIGINT", "policies": ["JSON"],
            "tasks": [{"name": "VARCHAR", "replicas": "BIGINT", "policies": ["JSON"], "template": {"spec": "JSON"}}]},
        "status": {"succeeded": "BIGINT", "retryCount": "BIGINT", "state": {"phase": "VARCHAR"}}}') AS o
    FROM _objects('batch.volcano.sh', 'Job')
);
