/** pods: A pod.
  uid, namespace, pod: Its identity.
  job: The job that it is part of.
  node: Where it was bound.
  gpus: What it asks for.
  phase, reason, exit_code: Its last status.
  created_s, bound_s, started_s: When it appeared, got a node and ran.
  unschedulable_s: When the scheduler first found no place for it.
  deleting_s, ended_s: When it was told to stop, and was terminal or gone.
  bound_rv, ended_rv: The versions of its binding and its end.
  preempted: The scheduler took its GPUs for another.
  disruption: The reason of its DisruptionTarget condition, or `EvictionByKueue`.
  shape, first_shape: What it last asked for, and first. See `shapes`.
  owner_uid, index: The object that made it, and its completion index.
  created_rv, started_rv, deleting_rv: More of its versions.
  binding_seen: Its binding was heard as it happened, and not from a list.
  schedulable_s: When it first had no gate, and all its claims.
  gate, held_up: Its last scheduling gate, and why its container last waited, if they still stood.
  nominated, nominated_s, nominations: The node on which room was last being made for it, since when, and a list of all
    such.
  stopped_s, stopped_rv: From when it no longer counted toward its job, though it may have held its GPUs longer.
  alive_until_rv: The version until which it is known to have lived.
  grace_s, granted_grace_s: The shortest grace period of its deletion, and the first.
  succeeded: It did its work, and did not merely exit with 0 when told to stop. A Ray worker stays on after that.
  removed: It ended by being deleted.
  written_off: Its controller stopped counting it before it ended.
  served_by_claim: DRA serves an extended resource that it asks for.
*/
CREATE TABLE pods AS
-- The pods of a job that is evicted whole are deleted with no mark of the usual kind.
WITH swept AS (
    SELECT uid, bool_or(preemption) AS taken
    FROM _pods p JOIN evictions e USING (job)
    WHERE pod_uid IS NULL AND removed AND created_s <= e.t_s + skew_s()
        AND deleting_s BETWEEN e.t_s - skew_s() AND coalesce(e.released_s, end_s()) + skew_s()
    GROUP BY uid
)
SELECT uid, pod, job, node, gpus, phase, created_s, bound_s, started_s, deleting_s, ended_s, bound_rv, ended_rv,
    namespace, unschedulable_s,
    coalesce(taken, preempted OR uid IN (SELECT pod_uid FROM evictions WHERE pod_uid IS NOT NULL)) AS preempted,
    coalesce(disruption, CASE WHEN taken IS NOT NULL THEN 'EvictionByKueue' END) AS disruption, reason, exit_code,
        shape,
    first_shape, owner_uid, index, created_rv, started_rv, deleting_rv, binding_seen, schedulable_s, gate, held_up,
    nominated, nominated_s, nominations, stopped_s, stopped_rv, alive_until_rv, p.grace_s, granted_grace_s, succeeded,
    removed, written_off, served_by_claim
FROM _pods p JOIN (SELECT shape, gpus FROM shapes) USING (shape) LEFT JOIN swept USING (uid);
