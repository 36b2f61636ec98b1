-- Each limit of each version of a ResourceQuota. A limit on containers' limits is of the resource `limits.NAME`.
CREATE TABLE _resource_quotas AS
WITH parsed AS (
    SELECT t_s, rv, type, namespace, name, lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s) AS next_s,
        from_json(object, '{
        "metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}},
        "spec": {"scopes": ["VARCHAR"], "scopeSelector": {"matchExpressions":
            [{"scopeName": "VARCHAR", "operator": "VARCHAR", "values": ["VARCHAR"]}]}},
        "status": {"hard": "MAP(VARCHAR, VARCHAR)", "used": "MAP(VARCHAR, VARCHAR)"}}') AS o
    FROM _objects('', 'ResourceQuota')
),
keys AS (
    SELECT *, unnest(map_keys(o.status.hard)) AS key,
        regexp_extract(key, '^(.+)\.deviceclass\.resource\.k8s\.io/devices$', 1) AS flavor
    FROM parsed
    WHERE type <> 'DELETED'
)
SELECT 'ResourceQuota ' || namespace || '/' || name AS quota, namespace AS account,
    CASE WHEN is_recording() THEN namespace ELSE o.metadata.labels['stormgpu.io/tenant'] END AS tenant,
    CASE WHEN flavor <> '' THEN _device_resource(flavor) ELSE regexp_replace(key, '^requests\.', '') END AS resource,
    flavor, t_s AS from_s, coalesce(next_s, _vanished_s('', 'ResourceQuota', t_s)) AS to_s, rv AS from_rv,
    min(_quantity(o.status.hard[key])) AS maximum, max(_quantity(o.status.used[key])) AS used,
    list_concat(
        [{'scopeName': scope, 'operator': 'Exists', 'values': []::VARCHAR[]} FOR scope IN o.spec.scopes],
        o.spec.scopeSelector.matchExpressions, []
    ) AS scopes
FROM keys
GROUP BY ALL;
