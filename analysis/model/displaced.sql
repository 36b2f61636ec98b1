/** displaced: A pod that a fault took from its job.
  fault: The fault's id.
  job, pod, node, gpus: What was lost, and where.
  stopped_s, stopped_rv: When Kubernetes noticed, if it did.
  lost_gpu_s: The GPU-seconds that the pod had run. With a `checkpoint`, its part of all that its job had not saved.
*/
CREATE TABLE displaced AS
WITH lost AS (
    SELECT h.id AS fault, p.job, p.pod, p.node, p.gpus, p.stopped_s, p.stopped_rv, p.started_s,
        -- A lost node's pods die with it. Others work on until they are stopped.
        CASE WHEN disturbs(h.id, 'power') THEN h.injected_s ELSE p.stopped_s END AS lost_s
    FROM fault_targets h
    JOIN pods p ON h.target = CASE WHEN disturbs(h.id, 'pods') THEN p.pod ELSE p.node END
    WHERE h.component IS NULL AND judged(p.job) AND p.bound_s <= h.healed_s AND NOT p.succeeded AND NOT p.preempted
        -- Exit code 1 is a failure that the profile planned.
        AND (p.exit_code IS DISTINCT FROM 1 OR p.removed)
        AND CASE
            WHEN p.stopped_s IS NULL THEN disturbs(h.id, 'power')
                AND coalesce(p.started_s <= h.injected_s, h.healed_s = end_s())
            WHEN p.stopped_s < h.injected_s THEN false
            WHEN disturbs(h.id, 'pods') OR (disturbs(h.id, 'power') AND p.started_s <= h.injected_s) THEN true
            ELSE p.stopped_s <= h.over_s + skew_s()
        END
    -- Of overlapping faults, blame the first that dooms every pod it hits, or else the last before it stopped.
    QUALIFY row_number() OVER (
        PARTITION BY p.uid
        ORDER BY disturbs(h.id, 'pods') DESC,
            CASE WHEN disturbs(h.id, 'eviction') THEN h.injected_s END NULLS LAST, h.injected_s DESC
    ) = 1
)
SELECT * EXCLUDE (started_s, lost_s), coalesce(
    unsaved_gpu_s(job, lost_s) / count(*) OVER (PARTITION BY job, lost_s),
    gpus * greatest(0, lost_s - coalesce(started_s, 'inf'::DOUBLE))
) AS lost_gpu_s
FROM lost;
