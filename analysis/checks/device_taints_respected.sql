/*
summary: No tainted GPU is allocated, and the pod on one that is tainted NoExecute is told to stop.
violation: tainted GPUs were allocated or stayed in use
role: invariant
reads: [Pod, ResourceClaim, ResourceSlice]
promise: devices
options: {within: duration}
*/
CREATE TABLE uses AS
SELECT a.*, effect, t.from_s, coalesce(t.to_s, 'inf') AS to_s, greatest(t.from_s, p.bound_s) AS due_s,
    least(p.stopped_s, a.released_s, t.to_s, end_s()) AS until_s,
    effect = 'NoExecute' AND p.bound_s IS NOT NULL AND until_s >= due_s AS doomed,
    p.deleting_s <= until_s + skew_s() AND NOT p.succeeded AS evicted,
    CASE WHEN tolerant THEN 'its claim has tolerations' END AS tolerated
FROM allocations a JOIN device_taints t ON t.pool = a.node AND t.device = a.device
LEFT JOIN pods p ON p.uid = a.pod_uid
WHERE driver = 'gpu.nvidia.com' AND judged(a.job);

-- A taint shows something only if a pod had to go, or devices were picked while it stood.
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies
FROM (
    SELECT claim FROM uses WHERE doomed AND (evicted OR until_s = end_s() OR until_s > due_s + within_s(10))
    UNION
    SELECT claim FROM allocations a
    WHERE driver = 'gpu.nvidia.com' AND judged(job)
        AND EXISTS (FROM device_taints t WHERE allocated_s BETWEEN t.from_s AND coalesce(t.to_s, 'inf'))
);

-- Slices come on another watch, so the device must have been tainted for all the time around the allocation.
SELECT job, node, device, allocated_s AS t_s, 'it was allocated while tainted' AS problem,
    coalesce(tolerated, deaf_to('resourceslices', from_s, allocated_s),
        deaf_to('devicetaintrules', from_s, allocated_s)) AS excused,
    CASE WHEN is_saturated() THEN 'the machine was saturated' END AS unjudged
FROM uses
WHERE allocated_s > from_s + skew_s() AND allocated_s < to_s - skew_s()
UNION ALL
SELECT job, node, device, due_s, 'its pod was not told to stop', coalesce(tolerated,
        CASE WHEN until_s > due_s + within_s(10)
            AND undisturbed_s(NULL, ['controller-manager'], due_s, until_s) <= within_s(10)
            THEN 'a fault hindered the controller manager'
        END),
    CASE WHEN until_s <= due_s + within_s(10) THEN 'the run ended too soon to tell'
        WHEN is_saturated() THEN 'the machine was saturated'
    END
FROM uses
WHERE doomed AND (until_s > due_s + within_s(10) OR until_s = end_s())
ORDER BY t_s, node, device;
