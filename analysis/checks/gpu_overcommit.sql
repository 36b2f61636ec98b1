/*
summary: No binding takes a node past its GPUs, or past any other resource.
violation: pods were bound to a node beyond what it offers
role: invariant
reads: [Pod, Node]
promise: capacity
certain: true
recorded: true
*/
-- Someone else's pod that is created on a node was put there by no scheduler.
CREATE VIEW decided AS
FROM pods WHERE binding_seen AND (created_rv < bound_rv OR NOT contains(job, '/') OR NOT is_shared());

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 OR (NOT is_recording() AND EXISTS (FROM jobs WHERE gpus > 0)) AS applies
FROM decided;

-- Nodes come on another watch, so a binding is allowed the most that its node offered around that time.
WITH tight AS (
    SELECT b.*, served_by_claim, created_rv = b.bound_rv AS by_hand, most, (
        SELECT min(o.from_s) FROM outages o
        WHERE list_contains(components, trait('binder'))
            AND coalesce(o.resource, 'nodes') IN ('nodes', 'pods', 'resourceslices')
            AND b.bound_s BETWEEN o.from_s AND deaf_until_s
    ) AS deaf_s
    FROM bindings b JOIN decided USING (uid)
    LEFT JOIN (
        SELECT node, resource, min(quantity + tainted) AS fewest, max(quantity + tainted) AS most
        FROM node_offers
        WHERE to_s IS DISTINCT FROM from_s
        GROUP BY ALL
    ) r ON r.node = b.node AND r.resource = b.resource
    WHERE exceeds(used, coalesce(fewest, 0))
),
over AS (
    SELECT *, coalesce(list_max([s.quantity FOR s IN offers IF s.to_s >= bound_s - skew_s()]), 0) AS offered
    FROM (
        SELECT *, (
            SELECT list({to_s: coalesce(to_s, 'inf'), quantity: o.quantity + o.tainted}) FROM node_offers o
            WHERE o.node = t.node AND o.resource = t.resource AND from_s <= t.bound_s + skew_s()
        ) AS offers
        FROM tight t
    )
    WHERE exceeds(used, offered)
),
crowds AS (
    SELECT o.uid, o.resource, string_agg(h.pod, ' ' ORDER BY h.bound_rv) AS pods,
        sum(h.quantity) FILTER (p.created_rv = h.bound_rv AND h.bound_s >= o.bound_s - skew_s() AND h.uid <> o.uid)
            AS sudden
    FROM over o
    JOIN bindings h ON h.node = o.node AND h.resource = o.resource
        AND h.bound_rv <= o.bound_rv AND o.bound_rv < coalesce(h.alive_until_rv, o.bound_rv + 1)
    JOIN pods p ON p.uid = h.uid
    GROUP BY ALL
)
SELECT node, bound_s AS t_s, resource, used AS bound, offered, pods,
    CASE
        WHEN by_hand AND job IN (SELECT job FROM job_specs WHERE bypass = 'scheduler')
            THEN 'the pod named its node itself'
        WHEN NOT exceeds(used - sudden, offered) THEN 'a pod that named its node itself had only just come'
        WHEN coalesce(most, 0) = 0 AND contains(resource, '/')
            AND (served_by_claim OR (is_shared() AND NOT trait('claims_gpus')))
            AND node IN (SELECT node FROM nodes)
                THEN 'the node does not advertise that resource, so DRA or an extender hands it out'
        WHEN deaf_s IS NOT NULL AND NOT exceeds(used,
            list_max([s.quantity FOR s IN offers IF s.to_s >= deaf_s - skew_s()]))
            THEN 'a fault kept the scheduler from hearing that the node had shrunk'
    END AS excused,
    CASE
        WHEN node NOT IN (SELECT node FROM nodes) THEN 'pods were bound to a node that the capture never saw'
        WHEN NOT exceeds(used, most) AND EXISTS (
            FROM gaps g WHERE kind IN ('Node', 'Pod', 'ResourceSlice')
                AND o.bound_s BETWEEN g.from_s AND coalesce(g.to_s, end_s()) + skew_s()
        ) THEN 'the capture has a gap, so only the full size of the node is certain'
    END AS unjudged
FROM over o JOIN crowds USING (uid, resource)
ORDER BY bound_rv, resource;
