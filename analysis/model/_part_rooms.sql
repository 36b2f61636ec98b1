-- For each ask for a share or a partition of a GPU, how many such each node has free at the end, and since when.
CREATE VIEW _part_rooms AS
WITH wanted AS (
    SELECT DISTINCT ask, node, gpu_share, partition FROM _asks JOIN _candidates USING (ask)
    WHERE gpu_share IS NOT NULL OR partition IS NOT NULL
),
taken AS (
    SELECT node, gpu, part, sum(quantity) AS used, any_value(capacity) AS capacity FROM gpu_parts
    WHERE to_s IS NULL
    GROUP BY ALL
),
free AS (
    SELECT node, device, any_value(partition) AS partition, bool_or(by_share) AS by_share,
        min(1 - coalesce(used, 0) / d.capacity) AS share, NOT bool_or(exceeds(coalesce(used, 0) + quantity, d.capacity)) AS fits
    FROM _device_parts d LEFT JOIN taken USING (node, gpu, part)
    WHERE offered
    GROUP BY node, device
),
rooms AS (
    SELECT node, share, 1 AS gpus, NULL AS partition FROM free WHERE by_share
    UNION ALL
    SELECT node, NULL, 1, partition FROM free WHERE fits
    UNION ALL
    SELECT node, 1 - used, 1, NULL FROM taken WHERE part = 'share'
    UNION ALL
    -- A GPU that cannot be shared goes whole to one claim for a share.
    SELECT node, NULL, 1, 'whole' FROM devices d
    WHERE offered AND NOT EXISTS (FROM free f WHERE f.node = d.node AND f.device = d.device AND (by_share OR NOT fits))
        AND NOT EXISTS (FROM allocations a WHERE a.node = d.node AND a.device = d.device AND released_s IS NULL)
    UNION ALL
    -- Where pods make no claims, any GPU that is free can be shared.
    SELECT node, 1, greatest(0, quantity - coalesce(used, 0)), NULL
    FROM (FROM node_offers WHERE to_s IS NULL) LEFT JOIN (FROM _node_usage WHERE to_s = 'inf') USING (node, resource)
    WHERE resource = gpu() AND NOT trait('claims_gpus')
),
freed AS (
    SELECT node, max(t_s) AS since_s
    FROM (
        SELECT node, to_s AS t_s FROM gpu_parts
        UNION ALL
        SELECT node, ended_s FROM pods WHERE gpus > 0
        UNION ALL
        SELECT node, released_s FROM allocations
        UNION ALL
        SELECT node, from_s FROM node_offers WHERE resource = gpu()
    )
    GROUP BY node
)
SELECT ask, node, any_value(since_s) AS since_s,
    sum(gpus * coalesce(floor(share / gpu_share + 1e-6), (r.partition = coalesce(w.partition, 'whole'))::INT, 0))
        AS slots
FROM wanted w JOIN rooms r USING (node) LEFT JOIN freed USING (node)
GROUP BY ask, node;
