/** disturbances: A stretch in which a fault may be why something was not done.
  fault: Its id.
  components: For an outage, the controllers that it hindered.
  job, uid: For a fault of pods or nodes, a pod that it could reach.
  from_s, to_s: The stretch. One that takes a node for ever ends once it is noticed.
*/
CREATE TABLE disturbances AS
SELECT fault, components, NULL AS job, NULL AS uid, from_s, to_s FROM outages
UNION ALL
SELECT id, NULL, job, uid, injected_s, CASE WHEN lasting THEN injected_s + timer('node_grace') ELSE over_s END
FROM fault_targets h JOIN pods p ON h.target = CASE WHEN disturbs(id, 'pods') THEN p.pod ELSE p.node END
WHERE h.component IS NULL AND p.bound_s <= over_s + skew_s() AND coalesce(p.ended_s, end_s()) >= injected_s;
