-- Kueue's Workloads: their reservations, admission checks and evictions.

CREATE TABLE _workload_events AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, from_json(object, '{
        "metadata": {"ownerReferences": [{"name": "VARCHAR"}]},
        "spec": {"active": "BOOLEAN"},
        "status": {
            "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR", "message": "VARCHAR",
                "lastTransitionTime": "VARCHAR"}],
            "admission": {"clusterQueue": "VARCHAR", "podSetAssignments": [{"name": "VARCHAR", "count": "BIGINT",
                "flavors": "MAP(VARCHAR, VARCHAR)", "resourceUsage": {"nvidia.com/gpu": "VARCHAR"},
                "topologyAssignment": "JSON"}]},
            "admissionChecks": [{"name": "VARCHAR", "state": "VARCHAR", "message": "VARCHAR",
                "requeueAfterSeconds": "BIGINT"}],
            "reclaimablePods": [{"name": "VARCHAR", "count": "BIGINT"}], "requeueState": {"requeueAt": "VARCHAR"}}}')
                AS o
    FROM _capture_events
    WHERE kind = 'Workload' AND t_s <= end_s()
),
-- An orphan has lost its owner, and is still that job's.
owners AS (SELECT uid, arg_min(o.metadata.ownerReferences[1].name, rv) AS owner FROM parsed GROUP BY uid),
flat AS (
    SELECT t_s, rv, listed, namespace, name, uid,
        coalesce(their_job, _job_name(namespace, coalesce(owner, name))) AS job,
        coalesce(o.spec.active, true) AS active,
        type = 'DELETED' OR _condition(o.status.conditions, 'Finished', 'True') IS NOT NULL AS over,
        _condition(o.status.conditions, 'QuotaReserved', 'True') IS NOT NULL AND NOT over AS reserved,
        _condition(o.status.conditions, 'Admitted', 'True') IS NOT NULL AND NOT over AS admitted,
        _condition(o.status.conditions, 'QuotaReserved', 'False') AS waiting,
        _condition(o.status.conditions, 'Evicted', 'True') AS evicted,
        _condition(o.status.conditions, 'Preempted', 'True') AS preempted,
        -- It is out of line until it is requeued, which a backoff or a check's Retry can delay.
        _condition(o.status.conditions, 'Requeued', 'False') IS NOT NULL AS shelved,
        coalesce(o.status.admissionChecks, []) AS checks,
        o.status.admission.clusterQueue AS queue, granted,
        coalesce(granted.flavors['nvidia.com/gpu'], map_values(granted.flavors)[1]) AS flavor,
        -- Pod sets that have another flavor than the first with GPUs are left out.
        [s FOR s IN o.status.admission.podSetAssignments IF s.flavors['nvidia.com/gpu'] = flavor] AS sets,
        coalesce(list_sum([_gpus(s.resourceUsage['nvidia.com/gpu']) FOR s IN sets]), 0)::BIGINT AS gpus,
        coalesce(list_sum([
            _gpus(s.resourceUsage['nvidia.com/gpu']) // greatest(1, s.count) * least(s.count, coalesce(
                [r.count FOR r IN o.status.reclaimablePods IF r.name IS NOT DISTINCT FROM s.name][1], 0))
            FOR s IN sets
        ]), 0)::BIGINT AS reclaimable,
        list_sum([s.count FOR s IN o.status.admission.podSetAssignments])::BIGINT AS pods,
        list_max([_at(c.lastTransitionTime) FOR c IN o.status.conditions IF c.type IN ('Evicted', 'Requeued')])
            AS back_s
    FROM (
        SELECT *, coalesce(
            [s FOR s IN o.status.admission.podSetAssignments IF s.flavors['nvidia.com/gpu'] IS NOT NULL][1],
            o.status.admission.podSetAssignments[1]
        ) AS granted
        FROM parsed JOIN owners USING (uid) LEFT JOIN _theirs USING (uid)
    )
)
SELECT * EXCLUDE (granted, sets, reclaimable, begins), granted.topologyAssignment AS topology,
    CAST(count_if(begins) OVER (PARTITION BY uid ORDER BY rv, t_s) AS BIGINT) AS nth,
    -- Kueue stops counting a workload as soon as it is deactivated, and pods as soon as no more are needed.
    CASE WHEN reserved AND active THEN gpus - reclaimable ELSE 0 END AS charged
FROM (SELECT *, reserved AND NOT lag(reserved, 1, false) OVER (PARTITION BY uid ORDER BY rv, t_s) AS begins FROM flat);

INSERT INTO workloads
SELECT any_value(job), any_value(name), coalesce(any_value(queue), any_value(namespace)), min(t_s),
    min(t_s) FILTER (reserved), min(t_s) FILTER (admitted),
    coalesce(min(t_s) FILTER (over), min(vanished_s)),
    CASE WHEN NOT arg_max(active, rv) THEN min(t_s) FILTER (NOT active AND NOT reserved) END,
    CASE WHEN arg_max(active, rv) THEN arg_max(waiting.message, rv) ELSE arg_max(evicted.message, rv) END
FROM _workload_events
JOIN (SELECT uid, _vanished_s('Workload', last_s) AS vanished_s
    FROM (SELECT uid, max(t_s) AS last_s FROM _workload_events GROUP BY uid)) USING (uid)
GROUP BY uid
ORDER BY min(rv);

INSERT INTO reservations
SELECT any_value(job), nth, any_value(queue), arg_min(flavor, rv), arg_min(pods, rv), arg_min(gpus, rv), min(t_s),
    min(t_s) FILTER (admitted), min(t_s) FILTER (evicted IS NOT NULL), min(t_s) FILTER (NOT reserved),
    arg_min(evicted.reason, rv), min(rv), min(rv) FILTER (admitted), min(rv) FILTER (NOT reserved)
FROM _workload_events
WHERE nth > 0
GROUP BY uid, nth
ORDER BY min(rv);

INSERT INTO admission_checks
SELECT any_value(job), nth, _unprefixed(c.name), min(t_s) AS asked_s,
    min(t_s) FILTER (c.state <> 'Pending') AS answered_s,
    coalesce(answered_s, min(t_s) FILTER (NOT reserved), end_s()) - asked_s,
    arg_min(c.state, rv) FILTER (c.state <> 'Pending')
FROM (SELECT *, unnest(checks) AS c FROM _workload_events WHERE nth > 0)
WHERE reserved OR c.state = 'Pending'
GROUP BY uid, nth, c.name
ORDER BY min(rv), c.name;

INSERT INTO answers
SELECT job, _unprefixed(c.name), t_s, c.state, c.requeueAfterSeconds, rv
FROM (SELECT *, unnest(checks) AS c FROM _workload_events)
QUALIFY c.state <> 'Pending' AND c.state IS DISTINCT FROM lag(c.state) OVER (PARTITION BY uid, c.name ORDER BY rv, t_s)
ORDER BY rv;

INSERT INTO _in_line
SELECT job, t_s, lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s)
FROM (
    SELECT *, active AND NOT (reserved OR over OR shelved OR list_bool_or([
        c.state IN ('Retry', 'Rejected') FOR c IN checks
    ]) IS TRUE) AS in_line
    FROM _workload_events
    QUALIFY in_line <> lag(in_line, 1, false) OVER (PARTITION BY uid ORDER BY rv, t_s)
)
QUALIFY in_line;

-- One that was waiting before we looked has waited since it was made, or last sent back.
INSERT INTO _unadmitted
SELECT e.job, CASE WHEN e.unseen THEN least(t_s, greatest(m.born_s, back_s)) ELSE t_s END,
    coalesce(lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s), _vanished_s('Workload', last_s))
FROM (
    SELECT *, active AND NOT (admitted OR over) AS wanting, listed AND lag(rv) OVER w IS NULL AS unseen,
        max(t_s) OVER (PARTITION BY uid) AS last_s
    FROM _workload_events
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
    QUALIFY wanting <> lag(wanting, 1, false) OVER w
) e
JOIN _members m USING (uid)
QUALIFY wanting;

INSERT INTO _admissions
SELECT job, admitted_s, released_s, admitted_rv, released_rv FROM reservations WHERE admitted_s IS NOT NULL;

INSERT INTO _unwarranted
SELECT job, t_s, 'admitted ' || CASE
        WHEN NOT reserved THEN 'with no quota reserved'
        WHEN NOT active THEN 'though deactivated'
        ELSE 'while ' || [_unprefixed(c.name) || ' was ' || c.state FOR c IN checks IF c.state <> 'Ready'][1]
    END AS problem
FROM (
    FROM _workload_events
    QUALIFY admitted AND NOT listed AND NOT lag(admitted, 1, false) OVER (PARTITION BY uid ORDER BY rv, t_s)
)
WHERE problem IS NOT NULL;

INSERT INTO _duties
WITH arrivals AS (
    SELECT job, seen_s FROM _job_objects
    UNION ALL
    SELECT job, created_s FROM _pods WHERE _job_name(namespace, pod) = job
),
-- While its webhook is down, a job cannot even arrive.
asked AS (SELECT name AS job, min(due_s) AS due_s FROM requests WHERE verb = 'create' GROUP BY name)
SELECT 'kueue', job, least(due_s, seen_s), w.created_s
FROM arrivals FULL JOIN asked USING (job) LEFT JOIN workloads w USING (job)
WHERE (seen_s IS NOT NULL OR NOT EXISTS (FROM requests r WHERE r.name = job AND r.status BETWEEN 400 AND 428))
    AND job NOT IN (SELECT p.job FROM _plan_jobs p WHERE bypass IS NOT NULL)
UNION ALL
SELECT 'kueue', job, least(succeeded_s, failed_s), w.finished_s
FROM _job_objects JOIN workloads w USING (job)
WHERE least(succeeded_s, failed_s) IS NOT NULL;

INSERT INTO _evictions BY NAME
WITH causes AS (
    SELECT any_value(job) AS job, nth, arg_min(preempted, rv) AS why
        FROM _workload_events WHERE nth > 0 GROUP BY uid, nth
),
named AS (SELECT DISTINCT uid, job FROM _workload_events)
SELECT r.job, r.evicted_s AS t_s, r.eviction = 'Preempted' AS preemption, r.released_s,
    CASE WHEN preemption THEN named.job END AS preemptor,
    CASE WHEN preemption THEN coalesce(why.reason, r.eviction) ELSE r.eviction END AS reason
FROM reservations r JOIN causes USING (job, nth)
LEFT JOIN named ON named.uid = regexp_extract(why.message, '\(UID: ([^,)]+)', 1)
WHERE r.evicted_s IS NOT NULL;

-- Kueue has pods deleted with no mark of the usual kind.
UPDATE _pods SET preempted = e.preemption, disruption = coalesce(disruption, 'EvictionByKueue')
FROM _evictions e
WHERE e.job = _pods.job AND removed AND created_s <= e.t_s + skew_s()
    AND deleting_s BETWEEN e.t_s - skew_s() AND coalesce(e.released_s, end_s()) + skew_s();

INSERT INTO _unmarked SELECT job FROM _workload_events GROUP BY job HAVING arg_max(evicted IS NULL, rv);
