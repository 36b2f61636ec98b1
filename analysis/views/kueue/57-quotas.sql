-- Kueue's quotas: ClusterQueues under a tree of Cohorts, each with its own limits for each flavor.

CREATE TABLE _queue_events AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, kind, name, from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}, "deletionTimestamp": "VARCHAR"},
        "spec": {"cohortName": "VARCHAR", "parentName": "VARCHAR", "queueingStrategy": "VARCHAR",
            "stopPolicy": "VARCHAR", "preemption": {"withinClusterQueue": "VARCHAR"},
            "resourceGroups": [{"flavors": [{"name": "VARCHAR", "resources": [{"name": "VARCHAR",
                "nominalQuota": "VARCHAR", "borrowingLimit": "VARCHAR", "lendingLimit": "VARCHAR"}]}]}]},
        "status": {"conditions": [{"type": "VARCHAR", "status": "VARCHAR"}],
            "flavorsReservation": [{"resources": [{"name": "VARCHAR", "total": "VARCHAR"}]}]}}') AS o
    FROM _capture_events
    WHERE kind IN ('ClusterQueue', 'Cohort') AND t_s <= end_s()
)
SELECT t_s, rv, kind, name, kind || ' ' || name AS node, type = 'DELETED' AS gone,
    coalesce(CASE WHEN NOT _recording() THEN o.metadata.labels['stormgpu.io/tenant'] END, name) AS tenant,
    'Cohort ' || nullif(coalesce(o.spec.cohortName, o.spec.parentName), '') AS parent,
    o.spec.queueingStrategy = 'StrictFIFO' AS strict, o.spec.preemption.withinClusterQueue AS within_queue,
    -- One that is being deleted admits nothing, whatever its status still says.
    _condition(o.status.conditions, 'Active', 'True') IS NOT NULL AND o.metadata.deletionTimestamp IS NULL AS active,
    flatten([
        [{flavor: f.name, nominal: _gpus(r.nominalQuota), borrow: _gpus(r.borrowingLimit), lend: _gpus(r.lendingLimit)}
            FOR r IN f.resources IF r.name = 'nvidia.com/gpu']
        FOR f IN flatten([g.flavors FOR g IN coalesce(o.spec.resourceGroups, [])])
    ]) AS shares,
    coalesce(list_sum([
        _gpus(r.total) FOR r IN flatten([f.resources FOR f IN o.status.flavorsReservation]) IF r.name = 'nvidia.com/gpu'
    ]), 0) AS used
FROM parsed;

INSERT INTO quotas BY NAME
SELECT tenant, name AS namespace, t_s AS from_s, lead(t_s) OVER (PARTITION BY name ORDER BY rv, t_s) AS to_s,
    list_sum([s.nominal FOR s IN shares]) AS nominal, used, rv AS from_rv,
    CASE WHEN parent IS NULL THEN nominal
        WHEN list_bool_and([s.borrow IS NOT NULL FOR s IN shares]) THEN nominal + list_sum([s.borrow FOR s IN shares])
    END AS quota
FROM _queue_events
WHERE kind = 'ClusterQueue'
QUALIFY NOT gone
ORDER BY name, rv;

INSERT INTO _charges BY NAME
SELECT r.queue AS namespace, job AS charged, r.gpus, r.reserved_s AS from_s, true AS seen, r.reserved_rv AS from_rv,
    r.released_rv AS until_rv, r.released_s AS to_s,
    CASE WHEN job IN (SELECT job FROM _stopped WHERE orphaning)
        -- The work of a Job that left its pods behind is over when they are.
        THEN (SELECT greatest(j.deleted_s, max(ended_s)) FROM _pods p WHERE p.job = r.job
            HAVING count(ended_s) = count(*))
        ELSE coalesce(least(j.succeeded_s, j.failed_s, j.deleted_s),
            (SELECT max(ended_s) FROM _pods p WHERE _job_name(p.namespace, p.pod) = r.job))
    END AS done_s
FROM reservations r LEFT JOIN _job_objects j USING (job)
WHERE r.gpus > 0;

CREATE OR REPLACE VIEW _surplus AS
SELECT job, w.charged - w.gpus // w.pods * remaining AS surplus, greatest(remaining_s, since_s) AS since_s
FROM (
    SELECT any_value(job) AS job, arg_max(charged, rv) AS charged, arg_max(gpus, rv) AS gpus, arg_max(pods, rv) AS pods,
        arg_min(t_s, (-nth, rv)) AS since_s
    FROM _workload_events
    GROUP BY uid
) w
JOIN (FROM _job_objects WHERE least(succeeded_s, failed_s, deleted_s) IS NULL) j USING (job)
WHERE surplus > 0;

-- A queue of which an operator has changed more than the views follow.
CREATE OR REPLACE VIEW _rationed AS
SELECT any_value(tenant) AS tenant
FROM (
    SELECT name, from_json(object, '{"spec": {"namespaceSelector": "JSON", "admissionChecksStrategy": "JSON",
        "resourceGroups": [{"coveredResources": "JSON", "flavors": [{"name": "VARCHAR", "resources": ["JSON"]}]}]}}'
    ).spec AS spec
    FROM _capture_events
    WHERE kind = 'ClusterQueue' AND _unprefixed(name) IN (SELECT name FROM _edits WHERE kind = 'ClusterQueue')
)
JOIN (SELECT DISTINCT name, tenant FROM _queue_events WHERE kind = 'ClusterQueue') USING (name)
GROUP BY name
HAVING count(DISTINCT (spec.namespaceSelector, spec.admissionChecksStrategy, [
    (g.coveredResources, [(f.name, [r FOR r IN f.resources IF (r ->> 'name') <> 'nvidia.com/gpu']) FOR f IN g.flavors])
    FOR g IN spec.resourceGroups
])) > 1;

-- What each queue held of each flavor, from each version on.
CREATE TABLE _usage AS
WITH steps AS (
    SELECT t_s, rv, last_value(queue IGNORE NULLS) OVER w AS queue, last_value(flavor IGNORE NULLS) OVER w AS flavor,
        charged - lag(charged, 1, 0) OVER w AS step
    FROM _workload_events
    WINDOW w AS (PARTITION BY uid ORDER BY rv, t_s)
)
SELECT queue, flavor, rv, t_s, lead(t_s) OVER w AS to_s, CAST(sum(step) OVER w AS BIGINT) AS used
FROM steps
WHERE step <> 0
WINDOW w AS (PARTITION BY queue, flavor ORDER BY rv);

-- The whole tree as it stood from each change of it to the next.
CREATE TABLE _tree AS
WITH RECURSIVE specs AS (
    SELECT node, name, t_s, parent, shares, gone
    FROM _queue_events
    QUALIFY (parent, shares, gone) IS DISTINCT FROM lag((parent, shares, gone)) OVER (PARTITION BY node ORDER BY rv)
),
epochs AS (SELECT t_s AS from_s, lead(t_s, 1, 'inf'::DOUBLE) OVER (ORDER BY t_s) AS to_s FROM specs GROUP BY t_s),
declared AS (
    SELECT from_s, to_s, s.node, s.name, parent, shares
    FROM (FROM epochs, (SELECT DISTINCT node FROM specs)) e ASOF JOIN specs s ON s.node = e.node AND s.t_s <= e.from_s
    WHERE NOT gone
),
-- A cohort need not have an object.
members AS (
    FROM declared
    UNION ALL BY NAME
    SELECT DISTINCT from_s, to_s, parent AS node FROM declared d
    WHERE parent IS NOT NULL AND NOT EXISTS (FROM declared p WHERE p.from_s = d.from_s AND p.node = d.parent)
),
levels AS (
    SELECT *, 0 AS depth, node AS root FROM members WHERE parent IS NULL
    UNION ALL
    SELECT m.*, depth + 1, root FROM members m JOIN levels l ON l.from_s = m.from_s AND l.node = m.parent
)
SELECT from_s, to_s, node, CASE WHEN starts_with(node, 'ClusterQueue') THEN name END AS queue, parent, depth, root,
    flavor, share IS NOT NULL AS offered, coalesce(share.nominal, 0) AS nominal, share.borrow, share.lend
FROM (
    SELECT *, [s FOR s IN shares IF s.flavor = f.flavor][1] AS share
    FROM levels, (SELECT DISTINCT unnest([s.flavor FOR s IN shares]) AS flavor FROM specs) f
);

-- Holds requests to every limit from their queue up to the root, under each tree that stood within `margin_s` of them.
-- `asks` has id, t_s, rv, queue, flavor, gpus, and `more`: those GPUs that the usage at `rv` does not hold yet.
-- A member passes up the quota that it lends, and the usage that the rest of its quota does not cover.
CREATE MACRO _against_tree(asks, margin_s) AS TABLE
WITH RECURSIVE starts AS (
    SELECT a.id, a.rv, t.from_s, t.node, t.queue, t.flavor, t.nominal,
        CASE WHEN t.queue = a.queue THEN a.more ELSE 0 END AS more,
        CASE WHEN t.queue = a.queue THEN a.gpus ELSE 0 END AS mine
    FROM query_table(asks) a
    JOIN _tree own ON own.queue = a.queue AND own.flavor = a.flavor
        AND own.from_s <= a.t_s + margin_s AND own.to_s > a.t_s - margin_s
    JOIN _tree t ON t.from_s = own.from_s AND t.flavor = own.flavor AND t.root = own.root
),
climb AS (
    SELECT id, s.from_s, node, s.flavor, (SELECT max(depth) FROM _tree) AS level, nominal::HUGEINT AS quota,
        (coalesce(u.used, 0) + more)::HUGEINT AS used, mine::HUGEINT AS mine
    FROM starts s ASOF LEFT JOIN _usage u ON u.queue = s.queue AND u.flavor = s.flavor AND u.rv <= s.rv
    UNION ALL
    SELECT id, from_s, CASE WHEN rises THEN parent ELSE node END AS upper, flavor, level - 1, sum(quota - kept),
        sum(greatest(0, used - kept)), sum(least(mine, greatest(0, used - kept)))
    FROM (
        SELECT c.*, t.parent, t.depth = c.level AS rises,
            CASE WHEN rises AND t.lend IS NOT NULL THEN greatest(0, c.quota - t.lend) ELSE 0 END AS kept
        FROM climb c JOIN _tree t USING (from_s, node, flavor)
        WHERE c.level > 0
    )
    GROUP BY id, from_s, upper, flavor, level
),
held AS (
    SELECT id, from_s, node, used, quota + CASE WHEN parent IS NULL THEN 0 ELSE borrow END AS most, depth
    FROM climb JOIN _tree t USING (from_s, node, flavor)
    WHERE t.depth = level AND mine > 0
),
by_tree AS (
    SELECT id, arg_max({node: node, used: used, most: most}, depth) FILTER (used > most) AS broken
    FROM held
    GROUP BY id, from_s
)
SELECT id, CASE WHEN count(broken) = count(*) THEN any_value(broken) END AS broken FROM by_tree GROUP BY id;

-- What was reserved before we looked may have been within the limits of its time. After a gap in any of these kinds,
-- the totals or the limits are no longer certain.
CREATE VIEW _reserved AS
SELECT reserved_rv AS id, job, reserved_s AS t_s, reserved_rv AS rv, queue, flavor, gpus, 0 AS more
FROM reservations
WHERE gpus > 0 AND NOT (_shared() AND reserved_s <= start_s()) AND NOT EXISTS (
    FROM gaps g WHERE g.kind IN ('Workload', 'ClusterQueue', 'Cohort') AND g.from_s <= reserved_s + skew_s()
);

CREATE OR REPLACE VIEW _new_charges AS
SELECT CASE WHEN _recording() THEN queue ELSE _unprefixed(queue) END AS tenant, queue AS account, t_s, job AS charged,
    gpus, broken.node AS limited_by,
    broken.used::BIGINT AS gpus_charged, broken.most::BIGINT AS quota, rv
FROM _reserved JOIN _against_tree('_reserved', skew_s()) USING (id);

CREATE OR REPLACE MACRO _borrowed(of_namespace, a, b) AS EXISTS (
    FROM _usage u JOIN _tree t ON t.queue = u.queue AND t.flavor = u.flavor
    WHERE u.queue = of_namespace AND u.t_s <= b AND coalesce(u.to_s, b) >= a AND t.from_s <= b AND t.to_s > a
        AND u.used > t.nominal
);
