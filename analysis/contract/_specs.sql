CREATE TABLE _specs AS
SELECT shape, any_value(namespace) AS namespace, list(DISTINCT namespace) AS namespaces, any_value(spec) AS spec
FROM (SELECT shape, namespace, spec FROM _pod_specs UNION ALL SELECT shape, namespace, spec FROM _templates)
GROUP BY shape;
