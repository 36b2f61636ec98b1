/*
summary: Every job that is evicted gives up its pods and its quota in time.
violation: evictions were left unfinished
role: invariant
reads: [Job, Pod, Node]
promise: preemption
options: {within: duration}
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM evictions WHERE judged(job);

-- A job that is granted room again owes nothing more.
WITH own AS (
    SELECT e.*, kind, grace_s, CASE WHEN pod_uid IS NULL THEN again.reserved_s END AS again_s
    FROM evictions e JOIN job_specs USING (job)
    ASOF LEFT JOIN reservations again ON again.job = e.job AND again.reserved_s > e.t_s
    WHERE judged(e.job)
),
debts AS (
    SELECT e.job, t_s, e.reason, preemptor, withdrawn, node, 'pod ' || pod || ' was still there' AS problem,
        t_s + e.grace_s AS due_s, least(ended_s, again_s) AS paid_s
    FROM own e JOIN pods p ON p.job = e.job AND p.uid = coalesce(pod_uid, p.uid)
    WHERE node IS NOT NULL AND created_s < coalesce(again_s, 'inf')
    UNION ALL
    -- A Job's quota returns once its pods are told to stop. Any other kind's may be kept until they have.
    SELECT job, t_s, reason, preemptor, withdrawn,
        (SELECT arg_max(node, coalesce(ended_s, 'inf')) FROM pods p
            WHERE p.job = e.job AND e.kind <> 'Job' AND created_s < coalesce(again_s, 'inf')),
        'its quota was still reserved', t_s + CASE kind WHEN 'Job' THEN 0 ELSE grace_s END, released_s
    FROM own e
),
late AS (
    SELECT *, coalesce(paid_s, end_s()) AS until_s, greatest(due_s, (
        SELECT max(n.to_s) FROM node_outages n WHERE n.node = d.node AND n.from_s <= least(paid_s, due_s + within_s(10))
    )) AS able_s
    FROM debts d
    WHERE until_s > due_s + CASE WHEN paid_s IS NULL THEN skew_s() ELSE within_s(10) END
),
timed AS (
    SELECT *, undisturbed_s(NULL, list_append(creators, trait('decider')), able_s, until_s) AS late_s
    FROM late JOIN (SELECT job, creators FROM job_specs) USING (job)
)
SELECT job, t_s AS evicted_s, reason, problem,
    CASE
        -- A late patch of the scheduler's own can erase an eviction.
        WHEN withdrawn AND EXISTS (FROM grants g WHERE g.job = preemptor AND g.t_s >= d.t_s)
            THEN 'the eviction was taken back, and the preemptor got in anyway'
        WHEN able_s + skew_s() >= until_s OR (paid_s IS NOT NULL AND until_s - able_s <= within_s(10))
            THEN 'the node of its pod was down'
        WHEN paid_s IS NOT NULL AND late_s <= within_s(10) THEN 'a fault kept the scheduler from its work'
    END AS excused,
    CASE
        WHEN late_s <= within_s(10) THEN 'it was overdue, but not for long enough to tell'
        WHEN is_saturated() THEN 'the machine was saturated'
    END AS unjudged
FROM timed d
ORDER BY evicted_s, job, problem;
