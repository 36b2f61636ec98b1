-- The nodes that could take pods at the start of the window, or held some of a job that is replayed. What the pods
-- that are not replayed then held is taken off their CPU and memory.
WITH replayed AS (SELECT unnest(getvariable('replayed_jobs')) AS job),
others AS (
    SELECT node, sum(cpu_milli) AS cpu_milli, sum(memory_bytes) AS memory_bytes
    FROM pods ANTI JOIN replayed USING (job) JOIN shapes USING (shape)
    WHERE bound_s <= start_s() AND ended_s IS NULL
    GROUP BY node
),
offers AS (
    SELECT node, list({'name': resource, 'amount': quantity::BIGINT} ORDER BY resource) AS resources
    FROM (SELECT node, resource, max(quantity) AS quantity FROM node_offers GROUP BY ALL)
    WHERE resource NOT IN (gpu(), 'cpu', 'memory', 'pods') AND quantity >= 1
    GROUP BY node
),
hosts AS (
    SELECT node FROM pods SEMI JOIN replayed USING (job)
    WHERE bound_s <= getvariable('until_s') AND coalesce(ended_s > start_s(), true)
)
SELECT node, pool, gpus, nullif(model, '') AS model,
    greatest(1, n.cpu_milli - coalesce(o.cpu_milli, 0))::BIGINT AS cpu_milli,
    greatest(1, n.memory_bytes - coalesce(o.memory_bytes, 0))::BIGINT AS memory_bytes, max_pods, resources,
    map_entries(labels) AS labels, (SELECT arg_min(taints, rv) FROM _node_events e WHERE e.node = n.node) AS taints,
    node IN (FROM hosts) AS hosted
FROM nodes n LEFT JOIN others o USING (node) LEFT JOIN offers USING (node)
WHERE hosted OR node IN (SELECT node FROM _node_events WHERE t_s <= start_s() AND ready AND NOT cordoned)
ORDER BY node;
