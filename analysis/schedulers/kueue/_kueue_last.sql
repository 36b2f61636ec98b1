-- Each Workload as it was last seen, with the ClusterQueue that it is in or is bound for.
-- Formats 1 and 2 kept no LocalQueue of a run, and there a tenant's queue is the one that the run gave it.
CREATE TABLE _kueue_last AS
WITH local_queues AS (
    SELECT namespace, name AS local_queue, arg_max(spec.clusterQueue, rv) AS queue, arg_max(NOT closed, rv) AS open,
        greatest(min(t_s), min(t_s) FILTER (rv > closed_rv)) AS open_s
    FROM (
        SELECT *, from_json(object, '{"spec": {"clusterQueue": "VARCHAR", "stopPolicy": "VARCHAR"}}').spec AS spec,
            type = 'DELETED' OR coalesce((spec).stopPolicy <> 'None', false) AS closed,
            max(rv) FILTER (closed) OVER (PARTITION BY namespace, name) AS closed_rv
        FROM _objects('kueue.x-k8s.io', 'LocalQueue')
    )
    GROUP BY namespace, name
),
given AS (
    SELECT namespace, any_value(account) AS queue FROM tenants
    WHERE NOT list_contains(getvariable('watched'), 'LocalQueue')
    GROUP BY namespace
)
SELECT w.* REPLACE (coalesce(w.queue, l.queue, g.queue) AS queue), coalesce(l.open, g.queue IS NOT NULL) AS open, open_s
FROM _kueue_workloads w LEFT JOIN local_queues l USING (namespace, local_queue) LEFT JOIN given g USING (namespace)
WHERE next_rv IS NULL;
