/*
summary: No GPU is at work beyond what the scheduler has handed out.
violation: GPUs were used that nobody was given
role: invariant
reads: [Pod, Node, GpuSample]
options: {within: duration, dcgm_interval: duration}
recorded: true
rows_stand_alone: true
*/
-- Nodes are left out whose GPUs are not the cluster's, or are handed out in a way that we cannot count.
CREATE TABLE stretches AS
FROM gpu_stretches(5) s
WHERE busy IS NOT NULL AND node IN (SELECT node FROM nodes WHERE gpus > 0 AND selected)
    AND NOT EXISTS (
        FROM pods p JOIN shapes USING (shape) WHERE p.node = s.node AND other_devices
    );

CREATE VIEW summary AS
SELECT coalesce(sum(samples), 0) AS examined, coalesce(bool_or(source <> 'simulated'), false) AS applies,
    unsampled() AS note
FROM stretches;

-- Counted for each node, and for each pod that is known to be the user.
WITH sources AS (SELECT node, any_value(source) AS source FROM stretches GROUP BY node),
spans AS (
    SELECT node, pod_uid AS uid, from_s, to_s, 1 AS busy, 0 AS held FROM stretches WHERE busy
    UNION ALL
    -- A pod that is deleted by force, or on a silent node, works on for its grace period.
    SELECT node, uid, bound_s - skew_s(),
        coalesce(ended_s + CASE WHEN phase = 'Running' THEN 30 ELSE 0 END, end_s()) + skew_s() + staleness_s(source),
        0, gpus
    FROM pods JOIN sources USING (node)
),
steps AS (
    SELECT node, CASE WHEN by_pod THEN uid ELSE '' END AS who, CASE sign WHEN 1 THEN from_s ELSE to_s END AS t_s,
        sum(sign * busy) AS busy, sum(sign * held) AS held
    FROM spans, (VALUES (1), (-1)) signs(sign), (VALUES (true), (false)) ways(by_pod)
    WHERE NOT by_pod OR uid IN (SELECT uid FROM pods)
    GROUP BY ALL
),
levels AS (
    SELECT node, who, t_s, lead(t_s) OVER w AS next_s, sum(busy) OVER w AS busy, sum(held) OVER w AS held
    FROM steps
    WINDOW w AS (PARTITION BY node, who ORDER BY t_s)
),
excesses AS (
    SELECT node, who, min(t_s) AS from_s, max(next_s) AS to_s, max(busy) AS gpus_used, max(held) AS gpus_held
    FROM (SELECT *, count_if(busy <= held) OVER (PARTITION BY node, who ORDER BY t_s) AS nth FROM levels)
    WHERE busy > held
    GROUP BY node, who, nth
)
SELECT e.node, p.namespace || '/' || p.pod AS pod, from_s, to_s, gpus_used, gpus_held,
    CASE WHEN EXISTS (FROM fault_targets h WHERE h.target = e.node AND h.injected_s <= to_s AND h.over_s >= from_s)
        THEN 'a fault had reached its node'
    END AS excused
FROM excesses e JOIN sources USING (node) LEFT JOIN pods p ON p.uid = who
WHERE to_s - from_s > within_s(5) + staleness_s(source)
ORDER BY from_s, e.node, pod;
