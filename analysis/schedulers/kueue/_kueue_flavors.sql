CREATE TABLE _kueue_flavors AS
SELECT name AS flavor, t_s AS from_s, lead(t_s, 1, 'inf') OVER (PARTITION BY name ORDER BY rv, t_s) AS to_s,
    coalesce(spec.nodeLabels, MAP {}) AS node_labels, spec.nodeTaints AS taints, spec.tolerations,
    spec.topologyName AS topology
FROM (
    SELECT *, from_json(object, '{"spec": {"nodeLabels": "MAP(VARCHAR, VARCHAR)", "topologyName": "VARCHAR",
        "nodeTaints": [{"key": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}],
        "tolerations": [{"key": "VARCHAR", "operator": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}]}}').spec
            AS spec
    FROM _objects('kueue.x-k8s.io', 'ResourceFlavor')
    QUALIFY hash(type = 'DELETED', spec) IS DISTINCT FROM
        lag(hash(type = 'DELETED', spec)) OVER (PARTITION BY name ORDER BY rv, t_s)
)
QUALIFY type <> 'DELETED';
