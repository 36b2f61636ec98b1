/** faults: A planned fault, whether or not it happened.
  id, kind: Such as `node-loss-1`, and `node-loss`.
  target, targets: What it hit: joined by commas, and as a list.
  component: The component, for a fault that is not of nodes or pods; what an upgrade is of; `operator` for an action.
  due_s, for_s: When it was planned, and for how long.
  injected_s, confirmed_s: When it was made, and its effect seen.
  healed_s, restored_s: When it was undone, and its targets seen to be well.
  evidence: What confirmed it, or why it missed.
  landed: Its effect and its healing were both seen.
*/
CREATE TABLE faults AS
WITH steps AS (
    SELECT id, arg_max(targets, t_s) FILTER (step NOT IN ('stopping', 'replaced')) AS targets,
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
