/*
summary: At the end, the GPUs and quota of work that is over have returned.
violation: GPUs or quota were not given back
role: invariant
reads: [Job, Pod, Node, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
SET VARIABLE since_s = end_s() - coalesce(CAST(_option('within') AS DOUBLE), 10);

-- The accounts in which all is the run's.
CREATE VIEW ours AS
SELECT namespace FROM (SELECT namespace FROM quotas UNION SELECT namespace FROM _charges)
WHERE NOT _shared() OR starts_with(namespace, getvariable('prefix'));

CREATE TABLE held AS
WITH by_namespace AS (
    SELECT namespace, coalesce(sum(gpus) FILTER (to_s IS NULL), 0) AS gpus, max(to_s) AS moved_s
    FROM _charges
    GROUP BY namespace
)
SELECT 'pod ' || p.pod AS holder, p.gpus,
    greatest(least(p.deleting_s + p.grace_s, j.finished_s + coalesce(s.grace_s, 0)), r.since_s) AS since_s
FROM _pods p JOIN _reachable r USING (node) JOIN jobs j USING (job) JOIN _job_specs s USING (job)
WHERE p.ended_s IS NULL AND p.gpus > 0 AND coalesce(p.deleting_s, j.finished_s) IS NOT NULL AND _judged(job)
    AND (p.deleting_s IS NOT NULL OR job NOT IN (SELECT job FROM _stopped WHERE orphaning))
UNION ALL
SELECT 'the charge for finished pods of ' || job, surplus, since_s FROM _surplus WHERE _judged(job) AND NOT _shared()
UNION ALL
SELECT CASE WHEN from_s > done_s + skew_s() THEN 'a new charge for ' ELSE 'the charge for ' END || charged, gpus, done_s
FROM _charges
WHERE to_s IS NULL AND done_s IS NOT NULL AND namespace IN (FROM ours)
UNION ALL
SELECT 'the quota of ' || coalesce(q.tenant, namespace), q.used - coalesce(n.gpus, 0), greatest(q.from_s, n.moved_s)
FROM quotas q LEFT JOIN by_namespace n USING (namespace)
WHERE q.to_s IS NULL AND q.used > coalesce(n.gpus, 0) AND namespace IN (FROM ours);

CREATE TABLE summary AS
SELECT count(*) AS examined, count(*) > 0 AND (SELECT count(*) > 0 FROM faults) AS applies,
    (
        SELECT count(*) || ' holders were overdue, but not for long enough to call it a leak'
        FROM held
        WHERE since_s + skew_s() < end_s()
        HAVING count(*) > 0
    ) AS doubt
FROM _pods
WHERE gpus > 0 AND stopped_s IS NOT NULL AND _judged(job);

FROM held
WHERE since_s <= getvariable('since_s') AND CASE
    -- No backlog explains a charge that was made after its work was over.
    WHEN holder LIKE 'a new charge%' THEN _undisturbed_since(getvariable('since_s'))
    ELSE _at_rest_since(getvariable('since_s'))
        AND (getvariable('ended') = 'settled' OR NOT EXISTS (FROM _charges WHERE to_s > getvariable('since_s')))
END
ORDER BY since_s, holder;
