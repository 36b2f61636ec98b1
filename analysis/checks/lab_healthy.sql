/*
summary: No node turned NotReady and no component exited, except through a fault.
violation: part of the lab broke without a fault of ours
role: premise
reads: [Node]
*/
CREATE VIEW summary AS SELECT count(*) AS examined FROM nodes;

-- The effects of a fault can show for as long as the timer that detects them.
SELECT node AS what, 'turned NotReady' AS problem, from_s AS t_s
FROM (SELECT *, lag(ready, 1, true) OVER (PARTITION BY node ORDER BY from_rv) AS was_ready FROM node_states) s
WHERE was_ready AND NOT ready AND NOT EXISTS (
    FROM _hits h
    WHERE (h.target = s.node OR h.component IN ('controller-manager', 'apiserver', 'etcd'))
        AND h.kind NOT IN ('node-drain', 'gpu-failure')
        AND s.from_s BETWEEN h.injected_s AND h.over_s + timer('node_grace') + skew_s()
)
UNION ALL
SELECT replica, 'exited with status ' || code, t_s
FROM exits e
WHERE t_s <= end_s() AND NOT EXISTS (
    FROM _hits h
    WHERE (h.target = e.replica OR (h.component IN ('apiserver', 'etcd') AND e.component <> 'observer'))
        AND e.t_s BETWEEN h.injected_s AND h.over_s + timer('leader_lease') + skew_s()
)
ORDER BY t_s, what;
