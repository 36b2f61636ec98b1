-- What each device that is a GPU, or a partition of one, has of that GPU: all its capacity, or some of its counters.
CREATE TABLE _device_parts AS
WITH slices AS (
    SELECT rv, unnest(from_json(object, '{"spec": {"driver": "VARCHAR", "pool": {"name": "VARCHAR"},
        "sharedCounters": [{"name": "VARCHAR", "counters": "MAP(VARCHAR, STRUCT(value VARCHAR))"}],
        "devices": [{"name": "VARCHAR", "allowMultipleAllocations": "BOOLEAN", "taints": ["JSON"],
            "capacity": "MAP(VARCHAR, STRUCT(value VARCHAR))",
            "attributes": {"type": {"string": "VARCHAR"}, "profile": {"string": "VARCHAR"}},
            "consumesCounters": [{"counterSet": "VARCHAR", "counters": "MAP(VARCHAR, STRUCT(value VARCHAR))"}]}]}}').spec),
        rv = max(rv) OVER (PARTITION BY name) AND type <> 'DELETED' AS last
    FROM _objects('resource.k8s.io', 'ResourceSlice')
    WHERE regexp_matches(object, 'Counters|allowMultipleAllocations')
),
listed AS (
    SELECT DISTINCT ON (node, d.name) pool.name AS node, d, last AND coalesce(len(d.taints), 0) = 0 AS offered
    FROM slices, unnest(devices) each(d)
    WHERE driver = 'gpu.nvidia.com'
    ORDER BY rv DESC
),
counters AS (
    SELECT pool.name AS node, s.name AS gpu, e.key AS part, max(_quantity(e.value.value)) AS capacity
    FROM slices, unnest(sharedCounters) sets(s), unnest(map_entries(s.counters)) entries(e)
    GROUP BY ALL
)
SELECT node, d.name AS device, d.name AS gpu, e.key AS part, _quantity(e.value.value) AS quantity, quantity AS capacity,
    true AS by_share, NULL AS partition, offered
FROM listed, unnest(map_entries(d.capacity)) entries(e)
WHERE d.allowMultipleAllocations
UNION ALL
SELECT node, device, gpu, part, quantity, capacity, false, partition, offered
FROM (
    SELECT node, d.name AS device, c.counterSet AS gpu, e.key AS part, _quantity(e.value.value) AS quantity, offered,
        CASE WHEN d.attributes.type.string <> 'gpu' THEN coalesce(d.attributes.profile.string, d.attributes.type.string)
        END AS partition
    FROM listed, unnest(d.consumesCounters) sets(c), unnest(map_entries(c.counters)) entries(e)
) JOIN counters USING (node, gpu, part);
