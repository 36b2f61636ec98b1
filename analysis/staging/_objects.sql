-- The events of one kind, up to the end.
CREATE MACRO _objects(of_group, of_kind) AS TABLE
SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, listed, namespace, name, uid, object
FROM _capture_events
WHERE kind = of_kind AND api_group = of_group AND t_s <= end_s();
