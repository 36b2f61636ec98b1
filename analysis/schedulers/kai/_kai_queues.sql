-- Each version of a queue, by resource. What is not set is 0, and -1 is no limit.
CREATE TABLE _kai_queues AS
WITH versions AS (
    SELECT name AS queue, t_s AS from_s, rv AS from_rv, coalesce(lead(t_s) OVER (PARTITION BY name ORDER BY rv, t_s),
            _vanished_s('scheduling.run.ai', 'Queue', t_s)) AS to_s,
        coalesce(CASE WHEN NOT is_recording() THEN object ->> '$.metadata.labels."stormgpu.io/tenant"' END,
            CASE WHEN is_shared() OR name IN (SELECT account FROM tenants) THEN name END) AS tenant,
        from_json(object -> '$.spec', '{"parentQueue": "VARCHAR", "preemptMinRuntime": "VARCHAR",
            "reclaimMinRuntime": "VARCHAR",
            "resources": "MAP(VARCHAR, STRUCT(quota DOUBLE, \"limit\" DOUBLE, overQuotaWeight DOUBLE))"}') AS spec
    FROM _objects('scheduling.run.ai', 'Queue')
    QUALIFY type <> 'DELETED'
)
SELECT 'Queue ' || queue AS quota, queue AS account, tenant, nullif(spec.parentQueue, '') AS parent, resource,
    '' AS flavor, from_s, to_s, from_rv, coalesce(spec.resources[key].overQuotaWeight, 0) AS weight,
    nullif(coalesce(spec.resources[key].quota, 0), -1) * unit AS nominal,
    nullif(coalesce(spec.resources[key]."limit", 0), -1) * unit AS maximum,
    coalesce(spec.preemptMinRuntime, spec.reclaimMinRuntime) IS NOT NULL AS has_min_runtime
FROM versions, (VALUES ('gpu', gpu(), 1), ('cpu', 'cpu', 0.001), ('memory', 'memory', 1e6)) units(key, resource, unit);
