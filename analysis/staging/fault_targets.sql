/** fault_targets: A target of a fault that was injected. Each replica in an upgrade has its own component and times.
  id, kind, component: As in `faults`.
  target: A node, pod, replica, tenant, job or object.
  injected_s, confirmed_s, healed_s: As in `faults`, but healed by the end at the latest.
  over_s: When it was seen to be well again, at the latest the end.
  lasting: It was never to be healed.
  resource, delay_s: What a fault of requests or watches acts on, and the delay of a `latency`.
*/
CREATE TABLE fault_targets AS
SELECT id, component, unnest(targets) AS target, kind, injected_s, confirmed_s,
    least(healed_s, end_s()) AS healed_s, least(restored_s, end_s()) AS over_s,
    for_s IS NULL AS lasting, f.resource, f.delay_s
FROM faults
JOIN (
    SELECT id, from_json(spec, '{"fault": {"resource": "VARCHAR", "delay_s": "DOUBLE"}}').fault AS f
    FROM _plan_faults
) USING (id)
WHERE injected_s IS NOT NULL AND NOT disturbs(id, 'version')
UNION ALL BY NAME
SELECT id, regexp_replace(targets[1], '-\d+$', '') AS component, targets[1] AS target, kind,
    min(t_s) AS injected_s, injected_s AS confirmed_s,
    least(max(t_s) FILTER (step = 'replaced'), end_s()) AS healed_s, healed_s AS over_s, false AS lasting
FROM _stored_fault_steps JOIN (SELECT id, kind FROM faults) USING (id)
WHERE step IN ('stopping', 'replaced')
GROUP BY id, kind, targets;
