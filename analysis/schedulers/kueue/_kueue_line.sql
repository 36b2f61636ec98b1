-- The Workloads in line at the end, each with what it asks for at the least, and what keeps it out whatever the usage.
CREATE TABLE _kueue_line AS
WITH lined AS (
    -- One that should have been requeued is held to be in line.
    FROM _kueue_last WHERE vanished_s IS NULL
        AND (lined_up OR (active AND NOT (reserved OR over) AND requeue_s < end_s()))
),
entries AS (
    SELECT uid, min(t_s) FILTER (rv > coalesce(out_rv, 0)) AS entered_s, min(t_s) AS born_s
    FROM (
        SELECT *, max(rv) FILTER (NOT lined_up OR turned) OVER (PARTITION BY uid) AS out_rv
        FROM (
            SELECT uid, rv, t_s, lined_up, hash(asked, local_queue, rank) AS state,
                state <> lead(state) OVER (PARTITION BY uid ORDER BY rv, t_s) AS turned
            FROM _kueue_workloads SEMI JOIN lined USING (uid)
        )
    )
    GROUP BY uid
),
amounts AS (
    SELECT uid, list({resource: resource, quantity: quantity, specs: specs} ORDER BY resource) AS amounts
    FROM (
        SELECT uid, resource, sum(quantity * coalesce([s.minCount FOR s IN asked IF s.name = t.name][1], t.pods))
            AS quantity, list(spec ORDER BY t.name) AS specs
        FROM lined JOIN _templates t USING (job) JOIN demands USING (shape)
        WHERE queued AND flavor = ''
        GROUP BY uid, resource
    )
    GROUP BY uid
),
specs AS (SELECT job, list(spec) AS specs FROM _templates WHERE queued GROUP BY job),
members AS (
    SELECT *, max(t_s) FILTER (changed) OVER (PARTITION BY name) AS steady_s
    FROM (
        SELECT *, hash(active, gone, strict, namespaces, within_queue, reclaim) AS state,
            state IS DISTINCT FROM lag(state) OVER (PARTITION BY name ORDER BY rv, t_s) AS changed
        FROM _kueue_members
        WHERE kind = 'ClusterQueue'
    )
    QUALIFY next_s IS NULL AND NOT gone
),
spaces AS (
    SELECT name AS namespace, max(t_s) AS labelled_s,
        from_json(arg_max(object, rv), '{"metadata": {"labels": "MAP(VARCHAR, VARCHAR)"}}').metadata.labels AS labels
    FROM _objects('', 'Namespace')
    GROUP BY name
)
SELECT uid, job, w.queue, coalesce(rank, 0) AS rank, amounts, specs, q.strict, q.within_queue, q.reclaim,
    born_s, greatest(entered_s, requeue_s) AS asked_s,
    greatest(asked_s, open_s, steady_s, CASE WHEN len([r
        FOR r IN namespaces IF r.key <> 'kubernetes.io/metadata.name']) > 0
        THEN labelled_s END) AS open_s,
    CASE
        WHEN NOT open THEN 'its LocalQueue is stopped, or is not there'
        WHEN q.active IS NOT TRUE THEN 'its ClusterQueue is not active'
        WHEN namespaces IS NULL OR list_contains([
            _meets(r, coalesce(labels, MAP {'kubernetes.io/metadata.name': namespace})[r.key]) FOR r IN namespaces
        ], false) THEN 'its ClusterQueue does not take its namespace'
        WHEN len([a FOR a IN amounts IF a.resource <> 'pods'
            AND NOT list_contains([s.resource FOR s IN shares], a.resource)]) > 0
            THEN 'its ClusterQueue does not cover a resource that it asks for'
        WHEN contains(waiting.message, 'LimitRange') THEN 'a LimitRange forbids what it asks for'
    END AS barred
FROM lined w JOIN entries USING (uid) LEFT JOIN amounts USING (uid) LEFT JOIN specs USING (job)
LEFT JOIN members q ON q.name = w.queue LEFT JOIN spaces USING (namespace);
