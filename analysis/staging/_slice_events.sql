-- The whole GPUs of each ResourceSlice. Their driver also publishes MIG instances and VFIO devices.
CREATE TABLE _slice_events AS
SELECT t_s, rv, name, o.spec.nodeName AS node, o.spec.pool.name AS pool,
    CASE WHEN type <> 'DELETED' THEN [d FOR d IN o.spec.devices IF coalesce(d.attributes.type.string,
        'gpu') = 'gpu'] END
        AS devices
FROM (
    SELECT *, from_json(object, '{"spec": {"driver": "VARCHAR", "nodeName": "VARCHAR", "pool": {"name": "VARCHAR"},
        "devices": [{"name": "VARCHAR", "taints": [{"effect": "VARCHAR"}],
            "attributes": {"type": {"string": "VARCHAR"}, "uuid": {"string": "VARCHAR"},
            "productName": {"string": "VARCHAR"}, "stormgpu.io/numaNode": {"int": "BIGINT"},
            "stormgpu.io/nvlinkDomain": {"int": "BIGINT"}}}]}}') AS o
    FROM _objects('resource.k8s.io', 'ResourceSlice')
)
WHERE o.spec.driver = 'gpu.nvidia.com';
