/*
summary: No pod is bound to a node that is cordoned, NotReady or tainted against it.
violation: pods were bound to a node that was closed to them
role: invariant
reads: [Pod, Node]
recorded: true
*/
-- NotReady is as good as the taint that it is about to get.
CREATE TABLE marked AS
SELECT node, from_s, coalesce(to_s, 'inf') AS to_s, taints, NOT ready AND NOT list_has_any(
    [t.key FOR t IN taints], ['node.kubernetes.io/not-ready', 'node.kubernetes.io/unreachable']) AS untainted
FROM node_settings;

CREATE VIEW decided AS FROM pods WHERE binding_seen AND created_rv < bound_rv AND judged(job);

CREATE VIEW summary AS
SELECT count(*) AS examined,
    count(*) > 0 AND EXISTS (FROM marked WHERE (len(taints) > 0 OR untainted) AND to_s > start_s() + skew_s())
        AS applies
FROM decided;

-- Nodes come on another watch, so the node must have been closed for all the time around the binding.
WITH states AS (
    SELECT shape, node, from_s, to_s, coalesce(untolerated(taints, tolerations)[1].key,
        CASE WHEN untainted THEN 'NotReady' END) AS bar
    FROM (SELECT DISTINCT shape, node FROM decided) JOIN shapes USING (shape) JOIN marked USING (node)
),
closed AS (
    SELECT shape, node, min(from_s) AS from_s, max(to_s) AS to_s, arg_max(bar, from_s) AS bar,
        bool_and(bar = 'NotReady') AS untainted
    FROM (SELECT *, count(*) FILTER (bar IS NULL) OVER (PARTITION BY shape, node ORDER BY from_s, to_s) AS nth
        FROM states)
    WHERE bar IS NOT NULL
    GROUP BY shape, node, nth
)
SELECT pod, node, bar AS closed_by, from_s AS closed_s, bound_s, coalesce(
        deaf_to('nodes', from_s, bound_s),
        CASE WHEN untainted AND undisturbed_s(NULL, ['controller-manager'], from_s, bound_s) <= skew_s()
            THEN 'a fault kept the node from being tainted'
        END
    ) AS excused,
    CASE WHEN is_saturated() THEN 'the machine was saturated, so the binding may have been decided long before' END
        AS unjudged
FROM decided JOIN closed USING (shape, node)
WHERE bound_s > from_s + skew_s() AND bound_s < to_s - skew_s()
ORDER BY bound_s, pod;
