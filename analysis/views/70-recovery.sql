-- A pod that a fault of nodes or pods took from its job. `stopped_s` is NULL if Kubernetes never noticed.
CREATE TABLE displaced AS
SELECT h.id AS fault, p.job, p.pod, p.node, p.gpus, p.stopped_s,
    -- A lost node's pods die with it. Others work on until they are stopped.
    p.gpus * greatest(0, CASE WHEN h.kind = 'node-loss' THEN h.injected_s ELSE p.stopped_s END
        - coalesce(p.started_s, 'inf'::DOUBLE)) AS lost_gpu_s
FROM _hits h
JOIN _pods p ON h.target = CASE WHEN h.kind = 'pod-kill' THEN p.pod ELSE p.node END
WHERE h.component IS NULL AND p.bound_s <= h.healed_s AND NOT p.succeeded AND NOT p.preempted
    -- Exit code 1 is a failure that the profile planned.
    AND (p.exit_code IS DISTINCT FROM 1 OR p.deleting_s <= p.ended_s)
    AND CASE
        WHEN p.stopped_s IS NULL THEN h.kind = 'node-loss' AND p.started_s <= h.injected_s
        WHEN p.stopped_s < h.injected_s THEN false
        WHEN h.kind = 'pod-kill' OR (h.kind = 'node-loss' AND p.started_s <= h.injected_s) THEN true
        ELSE p.stopped_s <= h.over_s + skew_s()
    END
QUALIFY row_number() OVER (PARTITION BY p.uid ORDER BY h.kind = 'pod-kill' DESC, h.injected_s) = 1;

-- A write by which a scheduler or a controller manager acted on the load. Finding no node for a pod is one too.
CREATE TABLE _decisions AS
SELECT received_s, done_s, component, replica
FROM writes
WHERE status < 300 AND done_s <= end_s() AND namespace <> 'kube-system'
    AND (resource LIKE 'pods%' OR resource LIKE 'jobs%' OR (component = 'scheduler' AND resource = 'events'));

-- A fault of the control plane, and the first decision after it. The clock starts when there is something to decide.
CREATE TABLE failovers AS
WITH outages AS (
    SELECT id AS fault, kind, component, targets, injected_s, confirmed_s, healed_s,
        CASE WHEN component = 'controller-manager' THEN component ELSE 'scheduler' END AS decider
    FROM faults
    WHERE component IS NOT NULL AND kind <> 'latency' AND confirmed_s IS NOT NULL
),
-- Something for a component to do, from when it arose until it was done.
work AS (
    SELECT 'scheduler' AS component, created_s AS from_s, least(bound_s, unschedulable_s, stopped_s) AS to_s FROM _pods
    UNION ALL
    -- A pod that did not fit is looked at again only when something changes, such as its own binding.
    SELECT 'scheduler', bound_s, bound_s FROM _pods WHERE unschedulable_s < bound_s
    UNION ALL
    SELECT 'scheduler', e.ended_s, e.ended_s + skew_s()
    FROM (SELECT ended_s FROM _pods WHERE bound_s <= ended_s AND gpus > 0) e
    ASOF JOIN (
        SELECT from_s, max(to_s) OVER (ORDER BY from_s) AS to_s FROM _unplaced
    ) waiting ON waiting.from_s <= e.ended_s
    WHERE waiting.to_s > e.ended_s
    UNION ALL
    SELECT 'controller-manager', submitted_s, submitted_s FROM jobs WHERE kind = 'Job' AND submitted_s IS NOT NULL
    UNION ALL
    SELECT 'controller-manager', p.ended_s, p.ended_s FROM _pods p JOIN jobs j USING (job)
    WHERE j.kind = 'Job' AND p.ended_s IS NOT NULL
    UNION ALL
    -- With the API down, a job cannot even arrive.
    SELECT 'api', due_s, coalesce(submitted_s, end_s()) FROM jobs WHERE due_s <= end_s() AND state <> 'refused'
),
timed AS (
    SELECT o.*,
        (
            SELECT min(greatest(w.from_s, o.injected_s)) FROM work w
            WHERE coalesce(w.to_s, end_s()) > o.injected_s
                AND (w.component = o.decider OR (w.component = 'api' AND o.component <> o.decider))
        ) AS needed_s,
        (
            SELECT min(d.done_s) FROM _decisions d
            WHERE d.component = o.decider AND d.received_s > CASE
                WHEN list_contains(o.targets, d.replica) THEN o.healed_s
                WHEN o.component = o.decider THEN o.injected_s
                ELSE o.confirmed_s
            END
        ) AS decided_s
    FROM outages o
)
SELECT fault, component, injected_s, least(needed_s, decided_s) AS needed_s, decided_s,
    coalesce(decided_s, end_s()) - least(needed_s, decided_s) AS failover_s
FROM timed
WHERE needed_s IS NOT NULL;

-- A Job that a fault displaced, and its way back. The three parts add up to `recovery_s`, which is a lower bound
-- while `recovered_s` is NULL. A fault of the control plane displaces nothing: it has one row, for its failover.
CREATE TABLE recoveries AS
WITH struck AS (
    SELECT d.fault, d.job, f.injected_s, min(d.stopped_s) AS first_stop_s,
        CASE WHEN count(d.stopped_s) = count(*) THEN max(d.stopped_s) END AS evicted_s,
        min(s.from_s) AS not_ready_s
    FROM displaced d
    JOIN faults f ON f.id = d.fault
    JOIN _job_specs j ON j.job = d.job AND j.kind = 'Job' AND j.fails IS NOT TRUE
    LEFT JOIN node_states s ON s.node = d.node AND NOT s.ready AND s.from_s >= f.injected_s
    GROUP BY ALL
),
timed AS (
    SELECT *, least(not_ready_s, first_stop_s) AS detected_s,
        coalesce(
            (SELECT min(w.from_s) FROM _whole w WHERE w.job = struck.job AND w.from_s >= struck.evicted_s),
            (SELECT j.finished_s FROM jobs j WHERE j.job = struck.job AND j.state = 'succeeded')
        ) AS recovered_s
    FROM struck
)
SELECT fault, job, injected_s, recovered_s, coalesce(recovered_s, end_s()) - injected_s AS recovery_s,
    detected_s - injected_s AS detection_s, evicted_s - detected_s AS eviction_s,
    recovered_s - evicted_s AS rescheduling_s
FROM timed
UNION ALL BY NAME
SELECT fault, injected_s, decided_s AS recovered_s, failover_s AS recovery_s FROM failovers;
