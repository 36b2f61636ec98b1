CREATE TABLE _pod_events AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/run": "VARCHAR", "stormgpu.io/job": "VARCHAR"},
                     "deletionTimestamp": "VARCHAR", "deletionGracePeriodSeconds": "BIGINT"},
        "spec": {"nodeName": "VARCHAR", "schedulingGates": [{"name": "VARCHAR"}],
                 "nodeSelector": {"kubernetes.io/hostname": "VARCHAR", "nvidia.com/gpu.product": "VARCHAR"},
                 "resourceClaims": [{"resourceClaimTemplateName": "VARCHAR"}],
                 "containers": [{"resources": {"requests": {"nvidia.com/gpu": "VARCHAR"}}}]},
        "status": {"phase": "VARCHAR", "reason": "VARCHAR", "nominatedNodeName": "VARCHAR",
                   "resourceClaimStatuses": [{"name": "VARCHAR"}],
                   "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR"}],
                   "containerStatuses": [{"state": {"terminated": {"exitCode": "INTEGER"},
                                                    "waiting": {"reason": "VARCHAR"}}}]}}') AS o
    FROM _capture_events
    WHERE kind = 'Pod' AND t_s <= end_s()
)
SELECT t_s, rv, listed, namespace, name, uid,
    coalesce(their_job, o.metadata.labels['stormgpu.io/job'], namespace || '/' || name) AS job,
    o.spec.nodeName AS node,
    [c.resources.requests['nvidia.com/gpu'] FOR c IN o.spec.containers] AS gpu_requests,
    o.status.phase AS phase,
    type = 'DELETED' OR coalesce(o.status.phase IN ('Succeeded', 'Failed'), false) AS ended,
    o.metadata.deletionTimestamp IS NOT NULL OR type = 'DELETED' AS deleting,
    o.metadata.deletionGracePeriodSeconds AS grace_s,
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
FROM parsed LEFT JOIN _theirs USING (uid);

-- The newest version that had been heard of by each time.
CREATE VIEW _pod_clock AS SELECT t_s, max(rv) AS rv FROM _pod_events WHERE NOT listed GROUP BY t_s;

-- Versions order the pods' changes exactly; times only say when we heard of them.
CREATE TABLE _pods AS
WITH lives AS (
    SELECT uid, any_value(name) AS pod, any_value(namespace) AS namespace, arg_min(job, rv) AS job,
        any_value(node) AS node, any_value(gpu_requests) AS gpu_requests, arg_max(phase, rv) AS phase,
        min(t_s) AS created_s, min(rv) AS created_rv, NOT arg_min(listed, (rv, t_s)) AS creation_seen,
        min(t_s) FILTER (schedulable) AS schedulable_s, min(t_s) FILTER (unschedulable) AS unschedulable_s,
        any_value(claim_template) AS claim_template, any_value(only_node) AS only_node,
        any_value(only_model) AS only_model, count(nominated) > 0 AS ever_nominated,
        min(t_s) FILTER (node IS NOT NULL) AS bound_s, min(rv) FILTER (node IS NOT NULL) AS bound_rv,
        NOT arg_min(listed, (rv, t_s)) FILTER (node IS NOT NULL) AS binding_seen,
        min(t_s) FILTER (phase IN ('Running', 'Succeeded')) AS started_s,
        min(rv) FILTER (phase IN ('Running', 'Succeeded')) AS started_rv,
        min(t_s) FILTER (deleting) AS deleting_s, min(rv) FILTER (deleting) AS deleting_rv, min(grace_s) AS grace_s,
        min(t_s) FILTER (ended) AS end_seen_s, min(rv) FILTER (ended) AS ended_rv,
        arg_min(listed, (rv, t_s)) FILTER (ended) AS end_listed,
        coalesce(max(rv) FILTER (NOT ended), min(rv) - 1) AS last_alive_rv, max(t_s) AS last_s,
        arg_max(disruption, rv) AS disruption, arg_max(reason, rv) AS reason, arg_max(exit_code, rv) AS exit_code,
        arg_max_null(nominated, rv) AS nominated, arg_max_null(held_up, rv) AS held_up
    FROM _pod_events
    GROUP BY uid
),
closed AS (SELECT *, coalesce(end_seen_s, _vanished_s('Pod', last_s)) AS ended_s FROM lives)
SELECT * EXCLUDE (gpu_requests, asked),
    CAST(coalesce(asked, list_sum([_quantity(request) FOR request IN gpu_requests]), 0) AS BIGINT) AS gpus,
    -- A pod that ended during a gap is known to have lived only until it was last seen.
    CASE WHEN NOT end_listed THEN ended_rv WHEN ended_s IS NOT NULL THEN last_alive_rv + 1 END AS alive_until_rv,
    -- From here it no longer counts toward its job, though it may hold its GPUs a little longer.
    least(deleting_s, ended_s) AS stopped_s,
    coalesce(least(deleting_rv, ended_rv), CASE WHEN ended_s IS NOT NULL THEN last_alive_rv + 1 END) AS stopped_rv,
    -- A pod that is told to stop may exit with 0, which is not its work done.
    coalesce(phase = 'Succeeded' AND (deleting_rv IS NULL OR ended_rv < deleting_rv), false) AS succeeded,
    -- It ended by being deleted. Deleting one that has already ended only tidies up.
    coalesce(deleting_rv <= ended_rv, ended_rv IS NULL AND ended_s IS NOT NULL) AS removed,
    -- The scheduler marks its victim first, and the victim may still finish before it is deleted.
    coalesce(disruption = 'PreemptionByScheduler' AND deleting_rv <= coalesce(ended_rv, deleting_rv), false)
        AS preempted
FROM closed LEFT JOIN (SELECT uid, gpus AS asked FROM _pod_requests) USING (uid);

/** pods: A pod.
  uid, namespace, pod: Its identity.
  job: The job that it is part of.
  node: Where it was bound.
  gpus: What it asks for.
  phase, reason, exit_code: Its last status.
  created_s, bound_s, started_s: When it appeared, got a node and ran.
  unschedulable_s: When the scheduler first found no place for it.
  deleting_s, ended_s: When it was told to stop, and was terminal or gone.
  bound_rv, ended_rv: The versions of its binding and its end.
  preempted: The scheduler took its GPUs for another.
  disruption: The reason of its DisruptionTarget condition.
*/
CREATE VIEW pods AS
SELECT uid, pod, job, node, gpus, phase, created_s, bound_s, started_s, deleting_s, ended_s, bound_rv, ended_rv,
    namespace, unschedulable_s, preempted, disruption, reason, exit_code
FROM _pods;
