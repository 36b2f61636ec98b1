/*
summary: At the end, no job is left waiting that has long had room to start.
violation: jobs that could start were left waiting
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
-- The default is kube-scheduler's longest backoff.
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);

-- Two last stretches of the run. To idle through the long one is to be stuck; through the short one, to be in doubt.
CREATE TABLE stretches AS
FROM (VALUES (true, getvariable('since_s')), (false, end_s() - skew_s())) stretches(long, start_s);

-- What each node had free throughout a stretch: any pod that touched the stretch counts in full.
CREATE TABLE room AS
WITH steady AS (
    SELECT long, start_s, node, min(gpus) AS gpus
    FROM stretches JOIN node_states ON coalesce(to_s, end_s()) >= start_s
    WHERE node IN (SELECT node FROM nodes WHERE selected)
    GROUP BY ALL
    HAVING bool_and(ready AND schedulable) AND min(from_s) <= start_s
),
taken AS (
    SELECT long, coalesce(p.node, p.nominated) AS node, sum(p.gpus) AS gpus, count(*) AS pods,
        sum(coalesce(m.cpu_milli, j.cpu_milli)) AS cpu_milli,
        sum(coalesce(m.memory_bytes, j.memory_bytes)) AS memory_bytes
    FROM _pods p LEFT JOIN _job_specs j USING (job) LEFT JOIN _pod_requests m USING (uid)
    JOIN stretches ON coalesce(p.ended_s, end_s()) >= start_s
    GROUP BY ALL
)
SELECT long, start_s, node, n.model, n.rack, s.gpus - coalesce(t.gpus, 0) AS gpus,
    n.max_pods - coalesce(t.pods, 0) AS pods,
    n.cpu_milli - coalesce(t.cpu_milli, 0) AS cpu_milli, n.memory_bytes - coalesce(t.memory_bytes, 0) AS memory_bytes
FROM steady s JOIN nodes n USING (node) LEFT JOIN taken t USING (long, node);

CREATE TABLE unfinished AS
SELECT job, s.tenant, s.account, s.kind, s.needed, s.gpus // s.pods AS gpus, models, topology, submitted_s,
    greatest(s.cpu_milli, r.cpu_milli) AS cpu_milli, greatest(s.memory_bytes, r.memory_bytes) AS memory_bytes
FROM jobs j JOIN _job_specs s USING (job)
-- A cluster may add sidecars or defaults to our pods.
LEFT JOIN (
    SELECT job, max(cpu_milli) AS cpu_milli, max(memory_bytes) AS memory_bytes
    FROM _pods JOIN _pod_requests USING (uid)
    GROUP BY job
) r USING (job)
WHERE j.state = 'pending' AND j.load IS NOT NULL AND s.bypass IS NULL AND NOT _altered(job);

-- The last time that a tenant's quota had no room for some more GPUs.
CREATE MACRO full_until_s(of_namespace, wanted) AS
    (SELECT max(coalesce(q.to_s, end_s()))
        FROM quotas q WHERE q.namespace = of_namespace AND q.used + wanted > q.quota);

CREATE TABLE unstarted AS
SELECT u.* REPLACE (CASE WHEN only_model IS NULL THEN models ELSE [only_model] END AS models),
    coalesce(only_node, '') AS only_node, node, nominated, created_s, coalesce(bound_s, schedulable_s) AS since_s,
    claim_template
FROM unfinished u JOIN _pods USING (job)
WHERE started_s IS NULL AND stopped_s IS NULL;

CREATE TABLE idle_pods AS
WITH by_pods AS (
    SELECT job, count_if(stopped_s IS NULL) AS present, count_if(stopped_s IS NULL AND bound_s IS NOT NULL) AS bound,
        max(created_s) AS created_s
    FROM _pods SEMI JOIN unfinished USING (job)
    GROUP BY job
),
-- Volcano binds all that a gang lacks or nothing, and only then charges its queue. It may hold a job that has no pods.
gangs AS (
    SELECT u.*, needed - coalesce(bound, 0) AS pods, CASE
            WHEN present >= needed THEN created_s
            WHEN NOT EXISTS (FROM unstarted WHERE node IS NULL)
            THEN (SELECT max(from_s) FROM _in_line l WHERE l.job = u.job AND l.to_s IS NULL)
        END AS since_s
    FROM unfinished u LEFT JOIN by_pods USING (job)
    WHERE getvariable('scheduler') = 'volcano'
),
-- How many pods must fit, and within what.
wanting AS (
    SELECT job, gpus, cpu_milli, memory_bytes, models, only_node, 1 AS pods, since_s,
        CASE WHEN only_node = '' THEN topology END AS topology
    FROM unstarted
    WHERE node IS NULL AND since_s IS NOT NULL AND getvariable('scheduler') <> 'volcano'
    UNION ALL
    SELECT job, gpus, cpu_milli, memory_bytes, models, '', pods,
        greatest(since_s, full_until_s(gangs.account, gangs.pods * gangs.gpus)), topology
    FROM gangs
    WHERE pods > 0 AND since_s IS NOT NULL
    UNION ALL
    SELECT job, gpus, cpu_milli, memory_bytes, CASE WHEN model IS NULL THEN models ELSE [model] END, '', needed,
        since_s,
        topology
    FROM _admissible JOIN unfinished USING (job)
    WHERE placed
),
domains AS (
    SELECT u.*, long, CASE within WHEN 'rack' THEN r.rack WHEN 'node' THEN r.node END AS domain, min(r.node) AS room,
        sum(least(
            r.pods, r.gpus // nullif(u.gpus, 0), r.cpu_milli // nullif(u.cpu_milli, 0),
            r.memory_bytes // nullif(u.memory_bytes, 0)
        )) AS slots
    FROM (
        SELECT DISTINCT gpus, cpu_milli, memory_bytes, models, only_node, coalesce(topology, '') AS within FROM wanting
    ) u
    JOIN room r ON r.gpus >= u.gpus AND r.cpu_milli >= u.cpu_milli AND r.memory_bytes >= u.memory_bytes AND r.pods > 0
        AND (len(u.models) = 0 OR list_contains(u.models, r.model)) AND u.only_node IN ('', r.node)
    -- Once any job wants a rack, Kueue uses no node outside one.
    WHERE r.rack IS NOT NULL OR NOT (within = 'rack' OR (
        getvariable('scheduler') = 'kueue' AND EXISTS (FROM _job_specs WHERE topology = 'rack')
    ))
    GROUP BY ALL
),
fits AS (
    SELECT * EXCLUDE (domain, room, slots), max(slots) AS slots, min(room) AS room FROM domains GROUP BY ALL
)
SELECT long, job, since_s, CASE pods WHEN 1 THEN 'its pod fits on ' || room ELSE 'all its pods fit' END AS problem
FROM (SELECT *, coalesce(topology, '') AS within FROM wanting)
JOIN fits USING (gpus, cpu_milli, memory_bytes, models, only_node, within)
WHERE slots >= pods
UNION ALL
-- The room kept for a nominated pod is its own.
SELECT long, job, since_s, 'its pod fits on ' || r.node
FROM unstarted u JOIN room r ON r.node = u.nominated
WHERE u.node IS NULL AND least(r.gpus, r.cpu_milli, r.memory_bytes, r.pods) >= 0 AND NOT _queued() AND topology IS NULL
UNION ALL
-- A node that we have silenced can look Ready for a long time, and a real one can be pulling an image.
SELECT long, job, since_s, 'its pod was not started by ' || node
FROM unstarted JOIN room r USING (node)
WHERE getvariable('simulated') AND NOT EXISTS (FROM _hits h WHERE h.target = r.node AND h.over_s >= r.start_s);

CREATE TABLE podless AS
WITH by_pods AS (
    SELECT job, count_if(stopped_s IS NULL OR succeeded) AS present,
        count_if(stopped_s IS NOT NULL AND NOT succeeded) AS failures, max(ended_s) AS ended_s,
        bool_or(stopped_s IS NOT NULL AND ended_s IS NULL) AS terminating,
        -- The Job controller counts its backoff from when a pod finished, or else from its deletion deadline.
        max(greatest(ended_s, deleting_s + CASE WHEN ended_s IS NULL THEN grace_s ELSE 0 END)) AS failed_s
    FROM _pods
    GROUP BY job
),
lacking AS (
    SELECT u.*, p.* EXCLUDE (job), a.from_s AS admitted_s, given_up,
        CASE WHEN NOT _queued() THEN full_until_s(u.account, u.gpus) END AS full_s
    FROM unfinished u LEFT JOIN by_pods p USING (job) LEFT JOIN (FROM _admissions WHERE to_s IS NULL) a USING (job)
    LEFT JOIN (SELECT job, given_up FROM _job_objects) USING (job)
)
SELECT job, greatest(
        submitted_s, admitted_s, ended_s,
        CASE WHEN failures > 0 AND _creator() = 'controller-manager'
            THEN failed_s + least(10 * 2 ** least(failures - 1, 10), 600)
        END,
        -- After a refusal by quota, the controller tries again within a minute.
        CASE WHEN full_s >= submitted_s - skew_s() THEN full_s + 60 END
    ) AS since_s, 'its pods were not created' AS problem
FROM lacking
WHERE kind = 'Job' AND coalesce(present, 0) + coalesce(given_up, 0) < needed
    AND (admitted_s IS NOT NULL OR NOT _queued())
    -- Volcano reuses its pods' names, so it must wait until the old ones are gone, and it may put the job back in line.
    AND NOT (getvariable('scheduler') = 'volcano'
        AND (terminating OR (failures > 0 AND EXISTS (FROM unstarted))) IS TRUE)
UNION ALL
-- After a refusal by quota, each wait for a claim's next try is as long as all before it.
SELECT job, greatest(created_s, 2 * full_until_s(u.account, u.gpus) - created_s), 'its claim was not created'
FROM unstarted u
WHERE since_s IS NULL AND claim_template IS NOT NULL
UNION ALL
SELECT job, submitted_s, 'it was never queued' FROM unfinished ANTI JOIN workloads USING (job) WHERE _queued()
UNION ALL
SELECT job, greatest(ended_s, finished_s), 'its PodGroup was not made again'
FROM lacking JOIN workloads USING (job)
WHERE getvariable('scheduler') = 'volcano' AND finished_s IS NOT NULL AND coalesce(present, 0) = 0
    AND terminating IS NOT TRUE
UNION ALL
SELECT job, since_s, 'its quota has room for it' FROM _admissible WHERE NOT placed
UNION ALL
SELECT job, greatest(reserved_s, max(answered_s)), 'it has quota and every check is Ready'
FROM reservations r LEFT JOIN admission_checks c USING (job, nth)
WHERE admitted_s IS NULL AND released_s IS NULL AND evicted_s IS NULL
GROUP BY job, reserved_s
HAVING count(c.name) > 0 AND bool_and(c.answer IS NOT DISTINCT FROM 'Ready');

-- Those that a class may hold back: by its concurrency, or by the room that Volcano keeps for a job with a max_wait.
-- After a refusal by a ResourceQuota, the Job controller tries again within a minute.
CREATE TABLE held_back AS
WITH busy AS (
    SELECT job FROM _pods
    WHERE coalesce(ended_s, end_s()) >= getvariable('since_s') - CASE WHEN _queued() THEN 0 ELSE 60 END
    UNION
    SELECT job FROM _admissions SEMI JOIN unfinished USING (job) WHERE to_s IS NULL
    UNION
    SELECT job FROM reservations WHERE released_s IS NULL
),
urgent AS (
    SELECT DISTINCT job FROM waits w JOIN _job_specs USING (job) JOIN _classes ON class = tenant
    WHERE getvariable('scheduler') = 'volcano' AND max_wait_s IS NOT NULL
        AND coalesce(w.to_s, end_s()) >= getvariable('since_s')
),
counts AS (SELECT tenant, count(*) AS busy FROM busy JOIN _job_specs USING (job) GROUP BY tenant)
SELECT job
FROM unfinished LEFT JOIN counts USING (tenant) LEFT JOIN _classes ON class = tenant
WHERE counts.busy - (job IN (FROM busy))::INT >= concurrency
    OR (SELECT count(*) FROM urgent) > (job IN (FROM urgent))::INT;

-- We cannot work out whether these have room:
-- it depends on shares, on limits that the run did not set, on single devices, or on where their other pods are.
CREATE TABLE unclear AS
SELECT job
FROM unfinished u
WHERE tenant IN (FROM _rationed) OR _opaque(tenant) OR _unforeseeable(u.tenant) OR job IN (FROM held_back)
    OR (topology IN ('numa', 'nvlink') AND _promised('devices'))
    OR (topology IN ('rack', 'node') AND EXISTS (
        FROM _pods p WHERE p.job = u.job AND bound_s IS NOT NULL AND ended_s IS NULL AND only_node IS NULL
    ));

CREATE TABLE idle AS
SELECT long, job, min(since_s) AS since_s, arg_min(problem, since_s) AS problem
FROM (
    FROM idle_pods ANTI JOIN unclear USING (job)
    UNION ALL BY NAME
    SELECT long, podless.*
    FROM podless, stretches
    WHERE job IN (
        SELECT job FROM unfinished u
        WHERE NOT (_opaque(tenant) OR _unforeseeable(u.tenant) OR job IN (FROM held_back)
            OR (getvariable('scheduler') = 'kueue' AND tenant IN (FROM _rationed)))
    )
)
JOIN stretches USING (long)
WHERE since_s <= start_s
GROUP BY ALL;

CREATE TABLE summary AS
SELECT count(*) AS examined, EXISTS (FROM faults) OR getvariable('ended') = 'settled' AS applies,
    (
        SELECT count(DISTINCT job) || ' jobs could start, but the run ended too soon to call them stuck'
        FROM idle
        HAVING count(*) > 0
    ) AS doubt,
    (SELECT count(*) || ' waiting jobs could not be judged' FROM unclear HAVING count(*) > 0) AS note
FROM jobs ANTI JOIN unclear USING (job)
WHERE submitted_s IS NOT NULL AND _judged(job);

SELECT job, since_s, problem FROM idle WHERE long AND _at_rest_since(getvariable('since_s')) ORDER BY since_s, job;
