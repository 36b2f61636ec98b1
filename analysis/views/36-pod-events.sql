-- The one pass over the pods' JSON.
CREATE TABLE _pod_events AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/run": "VARCHAR", "stormgpu.io/job": "VARCHAR",
                                "stormgpu.io/service": "VARCHAR"},
                     "deletionTimestamp": "VARCHAR", "deletionGracePeriodSeconds": "BIGINT",
                     "finalizers": ["VARCHAR"]},
        "spec": {"nodeName": "VARCHAR", "schedulingGates": [{"name": "VARCHAR"}],
                 "nodeSelector": {"kubernetes.io/hostname": "VARCHAR", "nvidia.com/gpu.product": "VARCHAR"},
                 "resourceClaims": [{"resourceClaimTemplateName": "VARCHAR"}],
                 "containers": [{"resources": {"requests": {"nvidia.com/gpu": "VARCHAR"}}}]},
        "status": {"phase": "VARCHAR", "reason": "VARCHAR", "nominatedNodeName": "VARCHAR",
                   "resourceClaimStatuses": [{"name": "VARCHAR"}],
                   "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR"}],
                   "containerStatuses": [{"state": {"terminated": {"exitCode": "INTEGER"},
                                                    "waiting": {"reason": "VARCHAR"}}, "restartCount": "BIGINT"}]}}') AS o, object
    FROM _capture_events
    WHERE kind = 'Pod' AND t_s <= end_s()
)
SELECT t_s, rv, listed, namespace, name, uid,
    o.metadata.labels['stormgpu.io/job'] AS label,
    CASE WHEN _owned(namespace, name) AND NOT _recording() THEN o.metadata.labels['stormgpu.io/service'] END AS service,
    CASE WHEN service IS NOT NULL THEN _condition(o.status.conditions, 'Ready', 'True') IS NOT NULL END AS ready,
    o.status.containerStatuses[1].restartCount AS restarts,
    -- Kept where the plan does not say what the pod asks for.
    CASE WHEN type = 'ADDED' AND (_shared() OR label IS NULL OR NOT _owned(namespace, name)) THEN object END AS object,
    o.spec.nodeName AS node,
    [c.resources.requests['nvidia.com/gpu'] FOR c IN o.spec.containers] AS gpu_requests,
    o.status.phase AS phase,
    type = 'DELETED' OR coalesce(o.status.phase IN ('Succeeded', 'Failed'), false) AS ended,
    o.metadata.deletionTimestamp IS NOT NULL OR type = 'DELETED' AS deleting,
    o.metadata.deletionGracePeriodSeconds AS grace_s,
    coalesce(list_contains(o.metadata.finalizers, 'batch.kubernetes.io/job-tracking'), false) AS tracked,
    -- The scheduler does not look at a pod that is gated, or whose claims do not exist yet.
    coalesce(len(o.spec.schedulingGates), 0) = 0
        AND coalesce(len(o.status.resourceClaimStatuses), 0) >= coalesce(len(o.spec.resourceClaims), 0) AS schedulable,
    coalesce((_condition(o.status.conditions, 'PodScheduled', 'False')).reason <> 'SchedulingGated', false)
        AS unschedulable,
    o.spec.resourceClaims[1].resourceClaimTemplateName AS claim_template,
    o.spec.nodeSelector['kubernetes.io/hostname'] AS only_node, o.spec.nodeSelector['nvidia.com/gpu.product']
        AS only_model,
    (_condition(o.status.conditions, 'DisruptionTarget', 'True')).reason AS disruption,
    o.status.reason AS reason, o.status.nominatedNodeName AS nominated,
    o.status.containerStatuses[1].state.terminated.exitCode AS exit_code,
    o.status.containerStatuses[1].state.waiting.reason AS held_up
FROM parsed;
