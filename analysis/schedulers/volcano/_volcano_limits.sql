-- Volcano ignores `pods` in a capability.
CREATE TABLE _volcano_limits AS
SELECT 'Queue ' || queue AS quota, 'queue' AS layer, queue AS account, tenant, resource, '' AS flavor, from_s, to_s,
    from_rv, _quantity(capability[resource]) AS maximum, _quantity(deserved[resource]) AS nominal,
    coalesce(_quantity(allocated[resource]), 0) AS used
FROM (
    SELECT *, unnest(list_distinct(list_concat([gpu()], map_keys(capability), map_keys(deserved)))) AS resource
    FROM _volcano_queues
)
WHERE resource <> 'pods' AND tenant IS NOT NULL;
