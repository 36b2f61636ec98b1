/*
summary: No binding takes a node past its GPUs.
violation: pods were bound to a node beyond its GPUs
role: invariant
reads: [Pod, Node]
promise: capacity
certain: true
recorded: true
*/
-- Pods are ordered by version, so no timing is involved, and each counts only while it is known to have lived.
CREATE TABLE holders AS
FROM _pods
WHERE gpus > 0 AND bound_rv < coalesce(alive_until_rv, bound_rv + 1)
    -- One that was put there by hand counts only if its node took it.
    AND (NOT _shared() OR created_rv < bound_rv OR started_s IS NOT NULL);

CREATE TABLE bindings AS
WITH steps AS (
    SELECT node, uid, bound_rv AS rv, gpus AS step FROM holders
    UNION ALL
    SELECT node, NULL, alive_until_rv, -gpus FROM holders WHERE alive_until_rv IS NOT NULL
),
levels AS (SELECT uid, sum(step) OVER (PARTITION BY node ORDER BY rv) AS gpus_bound FROM steps)
SELECT node, pod, bound_s, bound_rv, gpus_bound FROM holders JOIN levels USING (uid)
-- Someone else's pod that is created on a node was put there by no scheduler.
WHERE binding_seen AND (created_rv < bound_rv OR NOT contains(job, '/') OR NOT _shared());

CREATE VIEW summary AS
SELECT count(*) AS examined,
    CASE WHEN _recording() THEN count(*) > 0 ELSE EXISTS (FROM jobs WHERE gpus > 0) END AS applies,
    'pods were bound to ' || min(node) FILTER (n.gpus IS NULL) || ', a node that the capture never saw' AS doubt
FROM bindings LEFT JOIN nodes n USING (node);

-- Nodes come on another watch, so a binding is allowed the most that its node offered around that time.
WITH over AS (
    SELECT b.*, max(s.gpus) AS node_gpus
    FROM bindings b
    JOIN node_states s ON s.node = b.node
        AND s.from_s <= b.bound_s + skew_s() AND coalesce(s.to_s, end_s()) >= b.bound_s - skew_s()
    -- While we or the scheduler could not hear of a change, only the node's full size is certain.
    WHERE b.gpus_bound > (SELECT n.gpus FROM nodes n WHERE n.node = b.node) OR NOT EXISTS (
        FROM (SELECT from_s, to_s FROM gaps WHERE kind IN ('Node', 'Pod') UNION SELECT from_s, to_s FROM _deafness) g
        WHERE b.bound_s BETWEEN g.from_s AND coalesce(g.to_s, end_s()) + skew_s()
    )
    GROUP BY ALL
    HAVING b.gpus_bound > max(s.gpus)
)
SELECT o.node, o.bound_s AS t_s, o.gpus_bound, o.node_gpus, string_agg(h.pod, ' ' ORDER BY h.bound_rv) AS pods
FROM over o
JOIN holders h ON h.node = o.node
    AND h.bound_rv <= o.bound_rv AND o.bound_rv < coalesce(h.alive_until_rv, o.bound_rv + 1)
GROUP BY o.node, o.bound_s, o.bound_rv, o.gpus_bound, o.node_gpus
ORDER BY o.bound_rv;
