CREATE TABLE _volcano_queues AS
SELECT name AS queue, t_s AS from_s, rv AS from_rv,
    coalesce(lead(t_s) OVER (PARTITION BY name ORDER BY rv, t_s), _vanished_s('scheduling.volcano.sh', 'Queue', t_s))
        AS to_s,
    coalesce(CASE WHEN NOT is_recording() THEN o.metadata.labels['stormgpu.io/tenant'] END,
        CASE WHEN is_shared() OR name IN (SELECT account FROM tenants) THEN name END)
        AS tenant,
    coalesce(o.spec.weight, 1) AS weight, coalesce(o.spec.parent, 'root') NOT IN ('', 'root') AS nested,
    o.spec.reclaimable IS NOT FALSE AS reclaimable, coalesce(o.status.state, 'Open') = 'Open' AS open,
    o.spec.capability, o.spec.deserved, o.spec.guarantee.resource AS guarantee, o.status.allocated
FROM (
    SELECT *, from_json(object, '{"metadata": {"labels": {"stormgpu.io/tenant": "VARCHAR"}},
        "spec": {"weight": "BIGINT", "parent": "VARCHAR", "reclaimable": "BOOLEAN",
            "capability": "MAP(VARCHAR, VARCHAR)",
            "deserved": "MAP(VARCHAR, VARCHAR)", "guarantee": {"resource": "MAP(VARCHAR, VARCHAR)"}},
        "status": {"state": "VARCHAR", "allocated": "MAP(VARCHAR, VARCHAR)"}}') AS o
    FROM _objects('scheduling.volcano.sh', 'Queue')
)
QUALIFY type <> 'DELETED';
