/** displaced: A pod that a fault took from its job.
  fault: The fault's id.
  job, pod, node, gpus: What was lost, and where.
  stopped_s, stopped_rv: When Kubernetes noticed, if it did.
  lost_gpu_s: The GPU-seconds that the pod had run.
*/
CREATE TABLE displaced AS
SELECT h.id AS fault, p.job, p.pod, p.node, p.gpus, p.stopped_s, p.stopped_rv,
    -- A lost node's pods die with it. Others work on until they are stopped.
    p.gpus * greatest(0, CASE WHEN h.kind = 'node-loss' THEN h.injected_s ELSE p.stopped_s END
        - coalesce(p.started_s, 'inf'::DOUBLE)) AS lost_gpu_s
FROM fault_targets h
JOIN pods p ON h.target = CASE WHEN h.kind = 'pod-kill' THEN p.pod ELSE p.node END
WHERE h.component IS NULL AND judged(p.job) AND p.bound_s <= h.healed_s AND NOT p.succeeded AND NOT p.preempted
    -- Exit code 1 is a failure that the profile planned.
    AND (p.exit_code IS DISTINCT FROM 1 OR p.removed)
    AND CASE
        WHEN p.stopped_s IS NULL THEN h.kind = 'node-loss'
            AND coalesce(p.started_s <= h.injected_s, h.healed_s = end_s())
        WHEN p.stopped_s < h.injected_s THEN false
        WHEN h.kind = 'pod-kill' OR (h.kind = 'node-loss' AND p.started_s <= h.injected_s) THEN true
        ELSE p.stopped_s <= h.over_s + skew_s()
    END
-- Of overlapping faults, blame the first that dooms every pod it hits, or else the last before the pod stopped.
QUALIFY row_number() OVER (
    PARTITION BY p.uid
    ORDER BY h.kind = 'pod-kill' DESC,
        CASE WHEN h.kind IN ('node-loss', 'node-drain', 'partition') THEN h.injected_s END NULLS LAST, h.injected_s DESC
) = 1;
