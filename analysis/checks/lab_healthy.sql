/*
summary: No node turned NotReady, no component exited and no job's container failed to start, except through a fault.
violation: part of the cluster broke without a fault of ours
role: premise
reads: [Node]
*/
CREATE VIEW summary AS SELECT count(*) AS examined FROM nodes WHERE selected;

-- The effects of a fault can show for as long as the timer that detects them.
SELECT node AS what, 'turned NotReady' AS problem, from_s AS t_s
FROM (
    -- On a user's cluster a node may have been down before, or be new.
    SELECT *, lag(ready, 1, NOT is_shared()) OVER (PARTITION BY node ORDER BY from_rv) AS was_ready
    FROM node_states
    WHERE node IN (SELECT node FROM nodes WHERE selected)
) s
WHERE was_ready AND NOT ready AND NOT EXISTS (
    FROM edits e
    WHERE e.kind = 'Node' AND e.name = s.node AND NOT cosmetic
        AND s.from_s BETWEEN e.t_s AND e.t_s + timer('node_grace') + skew_s()
) AND NOT EXISTS (
    FROM fault_targets h
    WHERE ((h.target = s.node AND disturbs(h.id, 'readiness'))
            OR h.component IN ('controller-manager', 'apiserver', 'etcd'))
        AND s.from_s BETWEEN h.injected_s AND h.over_s + timer('node_grace') + skew_s()
)
UNION ALL
SELECT replica, 'exited with status ' || code, t_s
FROM exits e
WHERE t_s <= end_s() AND NOT EXISTS (
    FROM fault_targets h
    WHERE (h.target = e.replica OR (h.component IN ('apiserver', 'etcd') AND e.component <> 'observer'))
        AND e.t_s BETWEEN h.injected_s AND h.over_s + timer('leader_lease') + skew_s()
)
UNION ALL
SELECT pod, 'its container cannot start: ' || held_up, bound_s
FROM pods
WHERE held_up NOT IN ('ContainerCreating', 'PodInitializing') AND NOT contains(job, '/')
ORDER BY t_s, what;
