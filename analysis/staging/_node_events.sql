CREATE TABLE _node_events AS
WITH parsed AS (
    SELECT t_s, rv, type, name AS node, from_json(object, '{"metadata": {"labels": "MAP(VARCHAR, VARCHAR)"},
        "spec": {"unschedulable": "BOOLEAN", "taints": [{"key": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}]},
        "status": {"allocatable": "MAP(VARCHAR, VARCHAR)", "capacity": "MAP(VARCHAR, VARCHAR)",
                   "conditions": [{"type": "VARCHAR", "status": "VARCHAR"}]}}') AS o
    FROM _objects('', 'Node')
),
seen AS (
    SELECT t_s, rv, node, type = 'DELETED' AS gone, o.metadata.labels AS labels, o.status.allocatable AS allocatable,
        o.status.capacity AS capacity, _condition(o.status.conditions, 'Ready', 'True') IS NOT NULL
            AND NOT gone AS ready,
        _condition(o.status.conditions, 'Ready', 'Unknown') IS NOT NULL AS silent,
        coalesce(o.spec.unschedulable, false) AS cordoned,
        coalesce([t FOR t IN o.spec.taints IF t.effect <> 'PreferNoSchedule'], []) AS taints
    FROM parsed
),
last AS (SELECT *, _vanished_s('', 'Node', t_s) AS vanished_s
    FROM (SELECT DISTINCT ON (node) * FROM seen ORDER BY rv DESC, t_s DESC))
FROM seen
UNION ALL
SELECT * EXCLUDE (vanished_s) REPLACE (vanished_s AS t_s, rv + 1 AS rv, true AS gone, false AS ready)
FROM last
WHERE vanished_s IS NOT NULL;
