-- For each of `_node_asks` and each node: how many of its pods the node had room for, and would have had if empty.
-- A node is `open` if they could go there. One that a fault had `hit` is `allowed` if only that kept them off, and its
-- `mended` and `whole` slots are without the fault.
CREATE TABLE _node_rooms AS
WITH asks AS MATERIALIZED (SELECT DISTINCT ON (ask) * EXCLUDE (id) FROM _node_asks),
wants AS MATERIALIZED (
    SELECT ask, t_s, reach, resource, quantity FROM asks JOIN _node_demands USING (shape)
    UNION ALL
    SELECT ask, t_s, reach, gpu(), coalesce(gpu_share, share)
    FROM asks
    LEFT JOIN (SELECT shape, max(share) AS share FROM _fractions JOIN _pods USING (uid) GROUP BY shape) USING (shape)
    WHERE coalesce(gpu_share, share) > 0 AND shape IN (SELECT shape FROM shapes WHERE gpus = 0)
),
settings AS MATERIALIZED (
    SELECT *, [t FOR t IN taints IF NOT regexp_matches(t.key, '^node.kubernetes.io/|^stormgpu.io/lost$')] AS lasting,
        NOT ready OR len([t FOR t IN taints IF regexp_matches(t.key, '/(not-ready|unreachable)$')]) > 0 AS down
    FROM node_settings
    WHERE to_s IS DISTINCT FROM from_s
),
fits AS (
    SELECT reach, node, from_s, selects_node(terms, node, labels) AS matches,
        untolerated(taints, tolerations)[1] AS taint,
        len(untolerated(lasting, tolerations)) = 0 AS tolerates,
        CASE domain_key WHEN 'kubernetes.io/hostname' THEN node ELSE labels[domain_key] END AS domain
    FROM (SELECT DISTINCT ON (reach) * FROM asks), settings JOIN (SELECT node, selected FROM nodes) USING (node)
    WHERE selected OR NOT planned
),
-- A node that a fault deleted stays hit. Any other that is gone is left out.
states AS MATERIALIZED (
    SELECT t_s, node, from_s, down OR gone AS out, coalesce(fault, CASE WHEN down THEN node END) AS hit
    FROM (
        SELECT t_s, node, from_s, down, coalesce(to_s <= t_s, false) AS gone, (
            SELECT min(id) FROM fault_targets f
            WHERE f.target = i.node AND injected_s <= t_s AND NOT disturbs(id, 'growth')
                AND (t_s <= over_s OR (to_s <= t_s AND to_s BETWEEN injected_s - skew_s() AND over_s + skew_s()))
        ) AS fault
        FROM (FROM (SELECT DISTINCT t_s FROM asks), (SELECT node FROM nodes)) i
        ASOF JOIN (SELECT *, from_s AS t_s FROM settings) USING (node, t_s)
    )
    WHERE NOT gone OR fault IS NOT NULL
),
split AS (
    SELECT t_s, node, gpu() AS resource, list(taken) AS parts
    FROM (
        SELECT t_s, node, least(1, sum(quantity)) AS taken
        FROM (SELECT DISTINCT t_s FROM asks) JOIN _node_loads ON from_s <= t_s AND to_s > t_s
        WHERE part_of IS NOT NULL
        GROUP BY t_s, node, part_of
    )
    GROUP BY t_s, node
),
levels AS (
    SELECT node, resource, t_s, sum(sum(step)) OVER (PARTITION BY node, resource ORDER BY t_s) AS used
    FROM (SELECT *, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step FROM _node_loads)
    GROUP BY node, resource, t_s
),
amounts AS (
    SELECT t_s, node, resource, coalesce(quantity, 0) AS offer, coalesce(used, 0) AS used,
        CASE WHEN hit IS NULL THEN offer ELSE coalesce(most, 0) END AS most
    FROM (FROM states JOIN (SELECT DISTINCT t_s, resource FROM wants) USING (t_s))
    ASOF LEFT JOIN (
        SELECT node, resource, from_s AS t_s, quantity,
            max(quantity) OVER (PARTITION BY node, resource ORDER BY from_s) AS most
        FROM node_offers
    ) USING (node, resource, t_s)
    ASOF LEFT JOIN levels USING (node, resource, t_s)
),
slots AS (
    SELECT ask, t_s, reach, node, min(_slots(resource, offer - used, quantity, parts)) AS free,
        min(_slots(resource, offer, quantity, []::DOUBLE[])) AS empty,
        min(_slots(resource, most - used, quantity, parts)) AS mended,
        min(_slots(resource, most, quantity, []::DOUBLE[])) AS whole,
        list({resource: resource, pods: greatest(0, offer - used) / quantity}) AS spare
    FROM wants JOIN amounts USING (t_s, resource) LEFT JOIN split USING (t_s, node, resource)
    GROUP BY ALL
)
SELECT ask, t_s, node, domain, hit, free, empty, mended, whole, spare, matches AND taint IS NULL AND NOT out AS open,
    open OR (hit IS NOT NULL AND matches AND tolerates) AS allowed,
    CASE WHEN NOT matches THEN 'its node selector or affinity'
        ELSE 'the taint ' || taint.key || coalesce('=' || nullif(taint.value, ''), '')
    END AS bar
FROM slots JOIN states USING (t_s, node) JOIN fits USING (reach, node, from_s)
WHERE whole > 0;
