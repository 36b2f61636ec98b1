/*
question: Through which states did each kind of object pass, and how often?
*/
WITH parsed AS (
    SELECT kind, uid, type, resource_version, from_json(object, '{
        "metadata": {"deletionTimestamp": "VARCHAR", "ownerReferences": ["JSON"]},
        "spec": {"suspend": "BOOLEAN", "active": "BOOLEAN", "unschedulable": "BOOLEAN"},
        "status": {"phase": "VARCHAR", "state": "JSON", "allocation": "JSON", "nominatedNodeName": "VARCHAR",
            "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR"}]}}') AS o
    FROM events
    WHERE kind NOT IN ('Event', 'Lease')
),
states AS (
    SELECT kind, uid, resource_version, CASE WHEN type = 'DELETED' THEN 'gone' ELSE concat_ws(' ',
        o.status.phase, o.status.state ->> 'phase',
        CASE WHEN json_type(o.status.state) = 'VARCHAR' THEN o.status.state ->> '$' END,
        CASE WHEN o.spec.suspend THEN 'suspended' END, CASE WHEN NOT o.spec.active THEN 'inactive' END,
        CASE WHEN o.spec.unschedulable THEN 'cordoned' END,
        CASE WHEN o.status.allocation IS NOT NULL THEN 'allocated' END,
        CASE WHEN o.status.nominatedNodeName <> '' THEN 'nominated' END,
        CASE WHEN o.metadata.deletionTimestamp IS NOT NULL THEN 'deleting' END,
        CASE WHEN len(o.metadata.ownerReferences) > 0 THEN 'owned' END,
        nullif(array_to_string(list_sort(list_distinct([
            c.type || '=' || c.status || coalesce('(' || nullif(c.reason, c.type) || ')', '')
            FOR c IN o.status.conditions
        ])), ' '), '')
    ) END AS state
    FROM parsed
)
SELECT kind, was, state, count(*) AS times
FROM (SELECT *, lag(state, 1, 'new') OVER (PARTITION BY uid ORDER BY resource_version) AS was FROM states)
WHERE was <> state
GROUP BY ALL
ORDER BY kind, times DESC, was, state;
