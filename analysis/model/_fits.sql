-- For each ask, since when nodes have had room for all its pods without a break. Infinity is no room at the end.
CREATE TABLE _fits AS
WITH shortages AS (
    -- The last time that more than some amount was in use.
    SELECT node, resource, used, max(max(to_s)) OVER (PARTITION BY node, resource ORDER BY used DESC) AS until_s
    FROM _node_usage
    GROUP BY node, resource, used
),
-- A queue that picks nodes also counts what it has assigned, whether or not a pod is there.
assigned AS (
    SELECT node, lead(t_s, 1, 'inf') OVER w AS to_s, sum(sum(step)) OVER w AS used
    FROM (SELECT node, unnest([from_s, to_s]) AS t_s, unnest([gpus, -gpus]) AS step FROM assignments
        WHERE node IN (SELECT node FROM _candidates WHERE to_assign))
    WHERE t_s IS NOT NULL
    GROUP BY node, t_s
    WINDOW w AS (PARTITION BY node ORDER BY t_s)
),
-- The devices of one claim may have to share a domain.
roomy AS (
    SELECT ask, node FROM (SELECT DISTINCT ask, topology, shape FROM _asks) JOIN shapes USING (shape)
        CROSS JOIN devices d
    WHERE topology IN ('numa', 'nvlink') AND offered
        AND NOT EXISTS (FROM allocations a WHERE a.node = d.node AND a.device = d.device AND released_s IS NULL)
    GROUP BY ask, node, gpus, CASE topology WHEN 'numa' THEN numa ELSE nvlink END
    HAVING count(*) >= gpus AND count(CASE topology WHEN 'numa' THEN numa ELSE nvlink END) > 0
),
places AS (
    SELECT ask, c.node, any_value(domain) AS domain, any_value(pods) AS pods, nth,
        max(greatest(since_s, until_s, CASE WHEN to_assign AND c.resource = gpu()
            THEN (SELECT max(to_s) FROM assigned a WHERE a.node = c.node AND a.used > c.most)
        END)) AS since_s
    FROM (
        SELECT *, offer - (nth - kept::INT) * quantity + 1e-6 AS most
        FROM (SELECT *, unnest(range(1, least(slots, pods) + 1)) AS nth FROM _candidates)
    ) c
    ASOF LEFT JOIN shortages s ON s.node = c.node AND s.resource = c.resource AND s.used > c.most
    GROUP BY ask, c.node, nth
),
domains AS (
    SELECT ask, node, CASE
            WHEN ask IN (SELECT ask FROM _asks WHERE gpu_share IS NOT NULL OR partition IS NOT NULL)
                THEN CASE WHEN nth <= parts THEN greatest(since_s, parted_s) ELSE 'inf' END
            WHEN NOT (trait('claims_gpus') AND ask IN (SELECT ask FROM _asks WHERE topology IN ('numa', 'nvlink')))
                THEN since_s
            WHEN (ask, node) IN (SELECT (ask, node) FROM roomy)
                THEN greatest(since_s, (SELECT max(released_s) FROM allocations a WHERE a.node = places.node))
            ELSE 'inf'
        END AS room_s, domain, pods
    FROM places LEFT JOIN (SELECT ask, node, slots AS parts, since_s AS parted_s FROM _part_rooms) USING (ask, node)
)
SELECT ask, min(room_s) AS room_s, arg_min(node, (room_s, node)) AS node
FROM (FROM domains QUALIFY row_number() OVER (PARTITION BY ask, domain ORDER BY room_s, node) = pods)
GROUP BY ask;
