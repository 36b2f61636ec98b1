/*
summary: No pod is bound to a node that is known to be dead.
violation: pods were bound to a node known to be dead
role: invariant
reads: [Pod, Node]
needs_faults: true
*/
-- Known means tainted not-ready or unreachable, or deleted. Nodes come on another watch, hence the margins.
CREATE TABLE dead AS
WITH edges AS (FROM node_states QUALIFY dead <> lag(dead, 1, false) OVER (PARTITION BY node ORDER BY from_rv, from_s)),
stretches AS (
    SELECT node, from_s AS tainted_s, lead(from_s) OVER (PARTITION BY node ORDER BY from_rv, from_s) AS revived_s
    FROM edges
    QUALIFY dead
)
SELECT node, tainted_s, tainted_s + skew_s() AS from_s, coalesce(revived_s - skew_s(), end_s()) AS to_s
FROM stretches
WHERE from_s < to_s;

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies
FROM pods p
WHERE judged(job) AND EXISTS (FROM dead d
    WHERE p.created_s <= d.to_s AND least(p.bound_s, p.stopped_s, end_s()) >= d.from_s);

SELECT p.node, p.pod, d.tainted_s, p.bound_s, deaf_to('nodes', d.tainted_s, p.bound_s) AS excused
FROM pods p JOIN dead d ON d.node = p.node AND p.bound_s > d.from_s AND p.bound_s <= d.to_s
WHERE p.binding_seen AND judged(p.job) AND p.created_rv < p.bound_rv
ORDER BY p.bound_s, p.pod;
