/** failovers: A fault of the control plane, and the first decision after it.
  fault, component: The fault's id, and what it hit.
  injected_s: When.
  needed_s, decided_s: When there was something to decide, and when that was done.
  failover_s: The time between.
*/
CREATE TABLE failovers AS
WITH failures AS (
    SELECT id AS fault, component, targets, injected_s, confirmed_s, healed_s,
        CASE WHEN component IN ('apiserver', 'etcd') THEN trait('decider') ELSE component END AS decider
    FROM faults
    WHERE component <> 'operator' AND confirmed_s IS NOT NULL AND disturbs(id, 'leadership')
),
-- What a queueing layer has to do. While its webhook is down, a job cannot even arrive.
duties AS (
    SELECT trait('enqueuer') AS component, job,
        CASE WHEN trait('reserves_quota') THEN due_s ELSE o.seen_s END AS from_s,
        w.created_s AS to_s
    FROM jobs j JOIN job_specs s USING (job) LEFT JOIN job_objects o USING (job) LEFT JOIN workloads w USING (job)
    WHERE queued AND from_s <= end_s() AND state <> 'unsent' AND (submitted_s IS NOT NULL
        OR NOT EXISTS (FROM requests r WHERE r.name = j.job AND r.status BETWEEN 400 AND 428))
    UNION ALL
    SELECT trait('enqueuer'), job, least(succeeded_s, failed_s), finished_s
    FROM job_objects JOIN workloads USING (job)
    WHERE trait('reserves_quota') AND least(succeeded_s, failed_s) IS NOT NULL
    UNION ALL
    FROM _duties
),
-- A write by which a controller acted on the load. An Event is one while a pod waits that was found not to fit.
acts AS (
    SELECT component, replica, received_s, done_s
    FROM writes w
    WHERE status < 300 AND done_s <= end_s() AND namespace <> 'kube-system'
        AND (regexp_matches(resource, '^(pods|\w*jobs|\w+sets|rayclusters|workloads|podgroups|bindrequests)')
            OR (component = trait('binder') AND resource = 'events' AND EXISTS (
                FROM pods p
                WHERE p.unschedulable_s <= w.done_s + skew_s()
                    AND least(p.bound_s, p.stopped_s, end_s()) >= w.received_s
            )))
        AND EXISTS (FROM failures)
    UNION ALL
    -- A user's cluster shows no audit log, so there a decision is known by its effect.
    SELECT component, NULL, t_s, t_s
    FROM (
        SELECT trait('binder') AS component, unnest([bound_s, unschedulable_s]) AS t_s FROM pods WHERE judged(job)
        UNION ALL
        SELECT trait('creator'), created_s FROM pods JOIN job_objects USING (job)
        UNION ALL
        SELECT trait('creator'), least(succeeded_s, failed_s) FROM job_objects
        UNION ALL
        SELECT trait('decider'), admitted_s FROM workloads
        UNION ALL
        SELECT component, to_s FROM duties
    )
    WHERE is_shared()
),
timed AS (
    SELECT o.fault, o.component, o.decider, o.injected_s, min(d.done_s) AS decided_s,
        -- Work that was done well before that decision was done by the old leader, in its last moments.
        coalesce(decided_s, end_s()) - skew_s() AS undone_at_s
    FROM failures o
    LEFT JOIN acts d ON d.component = o.decider AND d.received_s > CASE
        WHEN list_contains(o.targets, d.replica) THEN o.healed_s
        WHEN o.component = o.decider AND NOT is_shared() THEN o.injected_s
        ELSE o.confirmed_s
    END
    GROUP BY o.fault, o.component, o.decider, o.injected_s
),
by_pods AS (
    SELECT job, min(created_s) AS created_s, min(least(bound_s, unschedulable_s, stopped_s)) AS answered_s,
        count_if(succeeded) AS successes, max(ended_s) AS ended_s
    FROM pods
    GROUP BY job
),
made AS (
    FROM jobs JOIN (SELECT job, creators, pods_first FROM job_specs) USING (job)
    WHERE replaces_pods(kind, load) AND judged(job)
),
-- Something for a component to do, from when it arose until it was done. `charge` is the quota that it needs.
-- What never arose has no `from_s`, and so is no need.
work AS (
    SELECT trait('binder') AS component, schedulable_s AS from_s, least(bound_s, unschedulable_s, stopped_s) AS to_s,
        NULL AS namespace, NULL AS charge
    FROM pods
    WHERE judged(job)
    UNION ALL
    SELECT trait('binder'), bound_s, bound_s, NULL, NULL FROM pods WHERE unschedulable_s < bound_s AND judged(job)
    UNION ALL
    SELECT component, from_s, to_s, NULL, NULL FROM duties WHERE judged(job)
    UNION ALL
    SELECT unnest(creators), CASE WHEN trait('admits') AND NOT pods_first THEN admitted_s ELSE submitted_s END,
        least(created_s, finished_s), namespace, CASE WHEN NOT trait('has_queue') THEN gpus // pods END
    FROM made LEFT JOIN by_pods USING (job)
    UNION ALL
    SELECT creators[1], ended_s, finished_s, NULL, NULL
    FROM made JOIN by_pods USING (job)
    WHERE successes >= pods OR state = 'failed'
    UNION ALL
    -- While an operator's webhook is down, its jobs cannot arrive.
    SELECT creators[1], due_s, submitted_s, NULL, NULL
    FROM made
    WHERE is_operated(kind) AND job IN (SELECT name FROM requests WHERE contains(message, 'failed calling webhook'))
    UNION ALL
    -- With the API down, a job cannot even arrive. Where gangs are bound whole, the binder also lets jobs in.
    SELECT CASE WHEN scope THEN 'api' ELSE trait('binder') END, due_s,
        least(answered_s, j.finished_s,
            CASE WHEN trait('reserves_quota') THEN w.created_s ELSE w.admitted_s END),
        namespace, CASE WHEN replaces_pods(kind, load) AND NOT trait('reserves_quota') THEN gpus // pods END
    FROM jobs j LEFT JOIN by_pods USING (job) LEFT JOIN workloads w USING (job), (VALUES (true), (false)) scopes(scope)
    WHERE due_s <= end_s() AND judged(job)
        AND state <> 'refused' AND (scope OR (trait('binds_gangs') AND trait('has_queue') AND kind = 'Job'))
),
-- The GPUs that a node in good order has free, from each change to the next.
rooms AS (
    SELECT l.node, l.t_s AS from_s, l.to_s, s.gpus - l.held AS gpus
    FROM (
        SELECT node, t_s, lead(t_s, 1, end_s()) OVER w AS to_s, sum(sum(step)) OVER w AS held
        FROM (
            SELECT node, unnest([bound_s, ended_s]) AS t_s, unnest([gpus, -gpus]) AS step FROM pods
            UNION ALL
            SELECT node, from_s, 0 FROM node_states
        )
        WHERE node IS NOT NULL AND t_s IS NOT NULL
        GROUP BY node, t_s
        WINDOW w AS (PARTITION BY node ORDER BY t_s)
    ) l
    ASOF JOIN (FROM node_states WHERE to_s IS DISTINCT FROM from_s) s ON s.node = l.node AND s.from_s <= l.t_s
    WHERE s.ready AND s.schedulable AND s.node IN (SELECT node FROM nodes WHERE selected)
),
-- The last time that quota had no room for a pod of each size, up to each fault's first decision.
full_quotas AS (
    SELECT t.fault, namespace, charge, max(coalesce(q.to_s, end_s())) AS until_s
    FROM (SELECT DISTINCT namespace, charge FROM work WHERE charge > 0) JOIN quotas q USING (namespace)
    JOIN timed t ON q.from_s <= greatest(t.injected_s, t.undone_at_s)
    WHERE q.used + charge > q.quota
    GROUP BY ALL
),
needs AS (
    SELECT t.fault, w.from_s
    FROM timed t
    JOIN work w ON coalesce(w.to_s, end_s()) > greatest(t.injected_s, t.undone_at_s)
    LEFT JOIN full_quotas q ON q.fault = t.fault AND q.namespace = w.namespace AND q.charge = w.charge
    WHERE (w.component = t.decider OR (w.component = 'api' AND t.component <> t.decider))
        -- A job that quota has turned down is retried at the controller's leisure.
        AND w.from_s >= coalesce(q.until_s, w.from_s)
    UNION ALL
    -- A pod that did not fit needs another decision only once there is room for it.
    SELECT t.fault, r.from_s
    FROM (
        SELECT t.fault, t.injected_s, t.decided_s, u.gpus, u.reach, min(u.from_s) AS waiting_s
        FROM timed t JOIN unplaced u ON u.to_s > greatest(t.injected_s, t.undone_at_s)
        WHERE t.decider = trait('binder') AND NOT trait('has_queue') AND u.has_pod AND judged(u.job)
        GROUP BY ALL
    ) t
    JOIN reaches n USING (reach)
    JOIN rooms r ON r.node = n.node AND r.gpus >= t.gpus AND r.from_s >= t.waiting_s
        AND r.to_s >= least(t.injected_s + skew_s(), t.decided_s)
)
SELECT fault, component, injected_s, least(greatest(first_s, injected_s), decided_s) AS needed_s, decided_s,
    coalesce(decided_s, end_s()) - needed_s AS failover_s
FROM timed JOIN (SELECT fault, min(from_s) AS first_s FROM needs GROUP BY fault) USING (fault)
ORDER BY injected_s, fault;
