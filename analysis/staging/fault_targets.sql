/** fault_targets: A target of a fault that was injected.
  id, component: As in `faults`.
  target: A node, pod, replica, tenant, job or object.
  kind: The fault's kind, by its effect: a `node-loss` by a taint is a `node-drain`.
  injected_s, confirmed_s, healed_s: As in `faults`, but healed by the end at the latest.
  over_s: When it was seen to be well again, at the latest the end.
  lasting: It was never to be healed.
  resource, delay_s: What a fault of requests or watches acts on, and the delay of a `latency`.
*/
CREATE TABLE fault_targets AS
SELECT id, component, unnest(targets) AS target,
    -- Only on a simulated node is a pod known to die the moment that the node is lost.
    CASE
        WHEN f.method IN ('drain', 'taint') THEN 'node-drain'
        WHEN f.method = 'kubelet' OR (kind IN ('exec', 'apply') AND component IS NULL) THEN 'partition'
        ELSE kind
    END AS kind, injected_s, confirmed_s, least(healed_s, end_s()) AS healed_s, least(restored_s, end_s()) AS over_s,
    for_s IS NULL AS lasting, f.resource, f.delay_s
FROM faults
JOIN (
    SELECT id, from_json(spec, '{"fault": {"method": "VARCHAR", "resource": "VARCHAR", "delay_s": "DOUBLE"}}').fault
        AS f
    FROM _plan_faults
) USING (id)
WHERE injected_s IS NOT NULL;
