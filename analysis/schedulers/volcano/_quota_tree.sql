-- The queues above a queue are not followed.
SELECT 'Queue ' || queue AS quota, queue AS account, 0 AS depth, resource, '' AS flavor, 1 AS resource_group, from_s,
    coalesce(to_s, 'inf') AS to_s, _quantity(capability[resource]) AS maximum, 0 AS kept
FROM (SELECT *, unnest(map_keys(capability)) AS resource FROM _volcano_queues)
WHERE resource <> 'pods';
