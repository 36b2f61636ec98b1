SET VARIABLE tolerations = coalesce(from_json(json_extract(getvariable('cluster'), '$.tolerations'),
    '[{"key": "VARCHAR", "operator": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}]'), []);
CREATE MACRO _tolerated(taint) AS taint.effect = 'PreferNoSchedule' OR len([
    x FOR x IN getvariable('tolerations')
    IF coalesce(x.key, taint.key) = taint.key AND coalesce(x.effect, taint.effect) = taint.effect
        AND (x.operator = 'Exists' OR coalesce(x.value, '') = coalesce(taint.value, ''))
]) > 0;

CREATE TABLE _node_events AS
WITH parsed AS (
    SELECT t_s, CAST(resource_version AS BIGINT) AS rv, type, name AS node, from_json(object, '{
        "metadata": {"labels": "MAP(VARCHAR, VARCHAR)"},
        "spec": {"unschedulable": "BOOLEAN", "taints": [{"key": "VARCHAR", "value": "VARCHAR", "effect": "VARCHAR"}]},
        "status": {"allocatable": "MAP(VARCHAR, VARCHAR)", "capacity": "MAP(VARCHAR, VARCHAR)",
                   "conditions": [{"type": "VARCHAR", "status": "VARCHAR"}]}}') AS o
    FROM _capture_events
    WHERE kind = 'Node' AND t_s <= end_s()
)
SELECT t_s, rv, node, type = 'DELETED' AS gone, o.metadata.labels AS labels,
    o.status.allocatable AS allocatable, o.status.capacity AS capacity,
    _condition(o.status.conditions, 'Ready', 'True') IS NOT NULL AS ready,
    coalesce(o.spec.unschedulable, false) AS cordoned,
    coalesce([t.key FOR t IN o.spec.taints IF NOT _tolerated(t)], []) AS taints,
    -- Pods tolerate these taints' NoExecute form for a while, and it can outlast the node's recovery.
    coalesce(list_bool_or([
        t.effect = 'NoSchedule' OR NOT ready
        FOR t IN o.spec.taints IF t.key IN ('node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable')
    ]), false) AS shunned
FROM parsed;

/** nodes: A node, as it was last seen.
  node, pool, rack: Its name, and where it belongs.
  gpus, model: Its GPUs, healthy or not.
  cpu_milli, memory_bytes, max_pods: What else it offers.
  selected: The run's pods may go there.
*/
CREATE TABLE nodes AS
SELECT node, coalesce(labels['stormgpu.io/pool'], labels['cloud.google.com/gke-nodepool'],
        labels['eks.amazonaws.com/nodegroup'], labels['karpenter.sh/nodepool'],
        labels['kubernetes.azure.com/agentpool'],
        labels['node.kubernetes.io/instance-type']) AS pool,
    CAST(coalesce(_quantity(capacity['nvidia.com/gpu']), 0) AS BIGINT) AS gpus,
    labels['nvidia.com/gpu.product'] AS model, labels['stormgpu.io/rack'] AS rack,
    CAST(_quantity(allocatable['cpu']) * 1000 AS BIGINT) AS cpu_milli,
    CAST(_quantity(allocatable['memory']) AS BIGINT) AS memory_bytes,
    CAST(_quantity(allocatable['pods']) AS BIGINT) AS max_pods,
    coalesce(list_contains(getvariable('selected_nodes')::VARCHAR[], node), true) AS selected
FROM _node_events
QUALIFY row_number() OVER (PARTITION BY node ORDER BY rv DESC) = 1
ORDER BY node;

/** node_states: A node over a stretch of time.
  node: Its name.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  ready: Its Ready condition is True.
  schedulable: It is not cordoned, and has no taint that keeps the run's pods off.
  gpus: Allocatable GPUs.
  dead: It is tainted not-ready or unreachable, or deleted.
  from_rv: The version at which the stretch began.
*/
-- A deleted node has a last stretch in which it is dead and has no GPUs.
CREATE TABLE node_states AS
WITH seen AS (
    SELECT node, t_s, rv, ready AND NOT gone AS ready, NOT (gone OR cordoned OR len(taints) > 0) AS schedulable,
        CASE WHEN gone THEN 0 ELSE CAST(coalesce(_quantity(allocatable['nvidia.com/gpu']), 0) AS BIGINT) END AS gpus,
        gone OR shunned AS dead
    FROM _node_events
    UNION ALL
    SELECT node, vanished_s, rv + 1, false, false, 0, true
    FROM (
        SELECT node, rv, _vanished_s('Node', last_s) AS vanished_s
        FROM (SELECT node, max(rv) AS rv, max(t_s) AS last_s FROM _node_events GROUP BY node)
    )
    WHERE vanished_s IS NOT NULL
),
changes AS (
    FROM seen
    QUALIFY [ready::INT, schedulable::INT, gpus, dead::INT]
        IS DISTINCT FROM lag([ready::INT, schedulable::INT, gpus, dead::INT]) OVER (PARTITION BY node ORDER BY rv, t_s)
)
SELECT node, t_s AS from_s, lead(t_s) OVER (PARTITION BY node ORDER BY rv, t_s) AS to_s, ready, schedulable, gpus, dead,
    rv AS from_rv
FROM changes
ORDER BY node, rv;

-- The nodes that are up at the end, and since when. A pod on any other stays until its node returns.
CREATE VIEW _reachable AS
SELECT node, greatest(from_s, (SELECT max(h.over_s) FROM _hits h WHERE h.target = s.node)) AS since_s
FROM node_states s
WHERE to_s IS NULL AND ready;
