/** faults: A planned fault, whether or not it happened.
  id, kind: Such as `node-loss-1`, and `node-loss`.
  target, targets: What it hit: joined by commas, and as a list.
  component: The component, for a fault that is not of nodes or pods, or `operator` for an action.
  due_s, for_s: When it was planned, and for how long.
  injected_s, confirmed_s: When it was made, and its effect seen.
  healed_s, restored_s: When it was undone, and its targets seen to be well.
  evidence: What confirmed it, or why it missed.
  landed: Its effect and its healing were both seen.
*/
CREATE TABLE faults AS
WITH steps AS (
    SELECT id, arg_max(targets, t_s) AS targets,
        min(t_s) FILTER (step = 'injected') AS injected_s,
        min(t_s) FILTER (step = 'confirmed') AS confirmed_s,
        min(t_s) FILTER (step = 'healed') AS healed_s,
        min(t_s) FILTER (step = 'restored') AS restored_s,
        any_value(detail) FILTER (step IN ('confirmed', 'missed')) AS evidence
    FROM _stored_fault_steps
    GROUP BY id
)
SELECT id, kind, array_to_string(targets, ',') AS target, injected_s, confirmed_s, healed_s, restored_s, evidence,
    component, coalesce(targets, []) AS targets, at_s AS due_s, for_s,
    confirmed_s IS NOT NULL AND (restored_s IS NOT NULL OR coalesce(healed_s >= end_s(), true)) AS landed
FROM _plan_faults LEFT JOIN steps USING (id)
ORDER BY coalesce(injected_s, at_s), id;

-- Each target of each fault that was injected. `over_s` is when it was seen to be well again, at the latest the end.
CREATE TABLE _hits AS
SELECT id, component, unnest(targets) AS target,
    -- By its effect. Only on a simulated node is a pod known to die the moment that the node is lost.
    CASE
        WHEN method IN ('drain', 'taint') THEN 'node-drain'
        WHEN method = 'kubelet' OR (kind IN ('exec', 'apply') AND component IS NULL) THEN 'partition'
        ELSE kind
    END AS kind, injected_s, confirmed_s,
    least(healed_s, end_s()) AS healed_s, least(restored_s, end_s()) AS over_s
FROM faults JOIN (SELECT id, spec ->> '$.fault.method' AS method FROM _plan_faults) USING (id)
WHERE injected_s IS NOT NULL;

-- From when the cluster is expected to cope with each fault: once it is over, or at once if it is to last for ever.
CREATE VIEW _calms AS
SELECT component, CASE WHEN for_s IS NULL THEN injected_s ELSE least(restored_s, end_s()) END AS calm_s
FROM faults
WHERE injected_s IS NOT NULL AND component IS DISTINCT FROM 'operator';

-- Whether what stood undone at `t_s` can be held against the cluster. After a fault of the control plane it must
-- also have had time to elect a leader.
CREATE MACRO _undisturbed_since(t_s) AS NOT EXISTS (
    FROM _calms c
    WHERE c.calm_s > t_s
        OR (c.component IS NOT NULL AND c.calm_s + timer('leader_lease') + timer('leader_retry') + skew_s() > end_s())
);

-- A stretch in which a fault may be why something is not done. One that takes nodes for ever ends once it is noticed.
CREATE VIEW _disturbances AS
SELECT injected_s AS from_s, CASE
        WHEN component IS NOT NULL THEN least(restored_s, end_s()) + timer('leader_lease')
        WHEN for_s IS NULL THEN injected_s + timer('node_grace')
        ELSE least(restored_s, end_s())
    END AS to_s
FROM faults
WHERE injected_s IS NOT NULL AND component IS DISTINCT FROM 'operator';

CREATE TABLE _lulls AS
SELECT coalesce(max(to_s) OVER (ORDER BY from_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS begins_s,
    from_s AS ends_s
FROM (FROM _disturbances UNION ALL SELECT end_s(), end_s());

-- The longest part of a stretch that no fault disturbed.
CREATE MACRO _undisturbed_s(a, b) AS (SELECT greatest(0, max(least(b, ends_s) - greatest(a, begins_s))) FROM _lulls);

-- A stretch in which we kept the scheduler from hearing news, and the time it takes to catch up or step down.
-- One that was killed is not among them: it starts with a fresh list.
CREATE VIEW _deafness AS
SELECT DISTINCT injected_s AS from_s, over_s, over_s + timer('leader_renew_deadline') + skew_s() AS to_s
FROM _hits
WHERE component IN ('apiserver', 'etcd') OR (component = _binder() AND kind <> 'controller-kill');

/** phases: A stretch of the run, with regard to faults.
  phase: `before` the first, `during` any, or `after` one.
  from_s, to_s: The stretch.
*/
CREATE TABLE phases AS
WITH spans AS (SELECT DISTINCT injected_s, over_s FROM _hits),
cuts AS (
    SELECT t AS from_s, lead(t) OVER (ORDER BY t) AS to_s
    FROM (SELECT unnest([start_s(), end_s()]) AS t UNION SELECT unnest([injected_s, over_s]) FROM spans)
)
SELECT CASE
        WHEN EXISTS (FROM spans WHERE injected_s <= from_s AND from_s < over_s) THEN 'during'
        WHEN EXISTS (FROM spans WHERE injected_s <= from_s) THEN 'after'
        ELSE 'before'
    END AS phase, from_s, to_s
FROM cuts
WHERE to_s IS NOT NULL
ORDER BY from_s;
