/*
summary: At the end, the GPUs and quota of work that is over have returned.
violation: GPUs or quota were not given back
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);

CREATE TABLE held AS
-- A pod on a dead node stays until the node returns, and holds nothing that anyone could use.
WITH reachable AS (
    SELECT node, greatest(from_s, (SELECT max(h.over_s) FROM _hits h WHERE h.target = s.node)) AS since_s
    FROM node_states s
    WHERE to_s IS NULL AND ready
),
by_namespace AS (
    SELECT namespace, coalesce(sum(gpus) FILTER (to_s IS NULL), 0) AS gpus, max(to_s) AS moved_s
    FROM _charges
    GROUP BY namespace
)
SELECT 'pod ' || p.pod AS holder, p.gpus,
    greatest(least(p.deleting_s + p.grace_s, j.finished_s + coalesce(s.grace_s, 0)), r.since_s) AS since_s
FROM _pods p JOIN reachable r USING (node) JOIN jobs j USING (job) JOIN _job_specs s USING (job)
WHERE p.ended_s IS NULL AND p.gpus > 0 AND coalesce(p.deleting_s, j.finished_s) IS NOT NULL
UNION ALL
SELECT 'the charge for ' || charged, gpus, done_s FROM _charges WHERE to_s IS NULL AND done_s IS NOT NULL
UNION ALL
SELECT 'the quota of ' || coalesce(q.tenant, namespace), q.used - coalesce(n.gpus, 0), greatest(q.from_s, n.moved_s)
FROM quotas q LEFT JOIN by_namespace n USING (namespace)
WHERE q.to_s IS NULL AND q.used > coalesce(n.gpus, 0);

CREATE TABLE summary AS
SELECT count(*) AS examined, count(*) > 0 AND (SELECT count(*) > 0 FROM faults) AS applies,
    (
        SELECT count(*) || ' holders were overdue, but not for long enough to call it a leak'
        FROM held
        WHERE since_s + skew_s() < end_s()
        HAVING count(*) > 0
    ) AS doubt
FROM _pods
WHERE gpus > 0 AND stopped_s IS NOT NULL;

FROM held
WHERE since_s <= getvariable('since_s') AND _at_rest_since(getvariable('since_s'))
ORDER BY since_s, holder;
