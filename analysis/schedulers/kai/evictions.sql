-- A victim is simply deleted. An Event about its PodGroup says why, and for whom. If it is to be placed again elsewhere,
-- it gets an Event of its own, and then it is only moved, whatever the action.
WITH events AS (
    SELECT t_s, object ->> '$.reason' AS reason, object ->> '$.involvedObject.uid' AS uid,
        regexp_extract(object ->> '$.message', '\b[Pp]od:? <?([\w.-]+/[\w.-]*\w)', 1) AS about,
        object ->> '$.involvedObject.namespace' AS namespace, object ->> '$.involvedObject.name' AS pod_group,
        object ->> '$.metadata.annotations."evictor-action-type"' AS action,
        object ->> '$.metadata.annotations."evictor-pod-group-namespace"' AS its_namespace,
        object ->> '$.metadata.annotations."evictor-pod-group-name"' AS its_group
    FROM _capture_events
    WHERE kind = 'Event' AND type <> 'DELETED' AND regexp_matches(object, '"reason": ?"(Evict|Pipelined)"')
),
-- A pod that replaces another may have its name. The Event is about the one that was deleted nearest to it.
named AS (
    SELECT *, (SELECT arg_min(p.uid, abs(deleting_s - t_s)) FROM _pods p WHERE p.namespace || '/' || pod = about) AS victim
    FROM events
),
victims AS (
    SELECT p.*, e.action, other.job AS preemptor,
        EXISTS (FROM events m WHERE m.reason = 'Pipelined' AND m.uid = p.uid AND abs(m.t_s - deleting_s) <= skew_s())
            AS moved
    FROM (FROM _kai_pods WHERE removed AND bound_s IS NOT NULL) p
    -- Of many Events about one group only the first few are kept, so one stands for all that were taken with it.
    LEFT JOIN named e ON e.action IS NOT NULL AND e.namespace = p.namespace AND e.pod_group = p.pod_group
        AND abs(e.t_s - deleting_s) <= CASE WHEN victim = p.uid THEN 30 ELSE skew_s() END
    LEFT JOIN _kai_groups other ON other.namespace = its_namespace AND other.workload = its_group
    WHERE preempted OR e.action IS NOT NULL
    QUALIFY row_number() OVER (PARTITION BY p.uid
        ORDER BY victim = p.uid DESC, abs(e.t_s - deleting_s)) = 1
)
SELECT job, deleting_s AS t_s, uid AS pod_uid, preemptor, action AS reason, deleting_s AS released_s,
    CASE
        WHEN action = 'consolidation' OR (action = 'reclaim' AND bool_or(moved) OVER (
            PARTITION BY job, preemptor ORDER BY deleting_s RANGE BETWEEN skew_s() PRECEDING AND skew_s() FOLLOWING
        )) THEN 'move'
        WHEN action = 'preempt' THEN 'priority in queue'
        WHEN action = 'reclaim' THEN 'borrowing'
    END AS grounds, always_protected AS protected,
    action IS DISTINCT FROM 'stalegangeviction' AND NOT coalesce(
        created_rv < lag(deleting_rv) OVER w AND deleting_s <= lag(deleting_s) OVER w + skew_s(), false) AS preemption
FROM victims
WINDOW w AS (PARTITION BY job ORDER BY deleting_rv);
