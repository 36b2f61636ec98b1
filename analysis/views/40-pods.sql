-- The newest version that had been heard of by each time.
CREATE VIEW _pod_clock AS SELECT t_s, max(rv) AS rv FROM _pod_events WHERE NOT listed GROUP BY t_s;

-- Versions order the pods' changes exactly; times only say when we heard of them.
CREATE TABLE _pods AS
WITH lives AS (
    SELECT uid, any_value(name) AS pod, any_value(namespace) AS namespace, arg_min_null(label, rv) AS label,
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
        -- The Job controller stops counting a pod before it deletes it, and the pod may succeed in between.
        bool_or(tracked) AND bool_or(NOT tracked AND NOT ended) AND bool_or(deleting) AS written_off,
        min(t_s) FILTER (ended) AS end_seen_s, min(rv) FILTER (ended) AS ended_rv,
        arg_min(listed, (rv, t_s)) FILTER (ended) AS end_listed,
        coalesce(max(rv) FILTER (NOT ended), min(rv) - 1) AS last_alive_rv, max(t_s) AS last_s,
        arg_max(disruption, rv) AS disruption, arg_max(reason, rv) AS reason, arg_max(exit_code, rv) AS exit_code,
        arg_max_null(nominated, rv) AS nominated, arg_max_null(held_up, rv) AS held_up
    FROM _pod_events
    GROUP BY uid
),
closed AS (
    SELECT lives.*, coalesce(their_job, label, namespace || '/' || pod) AS job,
        coalesce(end_seen_s, _vanished_s('Pod', last_s)) AS ended_s
    FROM lives LEFT JOIN _theirs USING (uid)
)
SELECT * EXCLUDE (gpu_requests, asked, label),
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
