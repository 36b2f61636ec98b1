-- Under DRA a node's GPUs are the devices in its ResourceSlices.

CREATE TABLE _slice_events AS
SELECT t_s, CAST(resource_version AS BIGINT) AS rv, name, o.spec.nodeName AS node,
    CASE WHEN type <> 'DELETED' THEN o.spec.devices END AS devices
FROM (
    SELECT *, from_json(object, '{"spec": {"driver": "VARCHAR", "nodeName": "VARCHAR", "devices": [{"name": "VARCHAR",
        "attributes": {"uuid": {"string": "VARCHAR"}, "productName": {"string": "VARCHAR"},
            "stormgpu.io/numaNode": {"int": "BIGINT"}, "stormgpu.io/nvlinkDomain": {"int": "BIGINT"}}}]}}') AS o
    FROM _capture_events
    WHERE kind = 'ResourceSlice' AND t_s <= end_s()
)
WHERE o.spec.driver = 'gpu.nvidia.com';

CREATE TABLE _offers AS
SELECT node, t_s, CAST(sum(sum(step)) OVER (PARTITION BY node ORDER BY t_s) AS BIGINT) AS gpus
FROM (
    SELECT node, t_s, coalesce(len(devices), 0) - coalesce(lag(len(devices)) OVER (PARTITION BY name ORDER BY rv), 0)
        AS step
    FROM _slice_events
)
GROUP BY node, t_s;

UPDATE nodes SET gpus = coalesce((SELECT max(o.gpus) FROM _offers o WHERE o.node = nodes.node), gpus);

CREATE OR REPLACE TABLE node_states AS
WITH changes AS (
    FROM node_states
    UNION ALL
    SELECT s.* REPLACE (o.t_s AS from_s)
    FROM _offers o JOIN node_states s ON s.node = o.node AND s.from_s < o.t_s AND o.t_s < coalesce(s.to_s, 'inf')
)
SELECT c.* REPLACE (
    lead(from_s) OVER (PARTITION BY c.node ORDER BY from_rv, from_s) AS to_s, coalesce(o.gpus, c.gpus) AS gpus
)
FROM changes c ASOF LEFT JOIN _offers o ON o.node = c.node AND o.t_s <= c.from_s
ORDER BY c.node, from_rv, from_s;
