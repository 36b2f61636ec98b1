/*
summary: No new charge takes a tenant past its quota.
violation: a tenant was charged more GPUs than its quota
role: invariant
reads: [Pod, ResourceQuota]
promise: quota
certain: true
*/
CREATE TABLE new_charges AS
WITH held AS (FROM _charges WHERE from_rv < coalesce(until_rv, from_rv + 1)),
steps AS (
    SELECT namespace, from_rv AS rv, gpus AS step, charged, from_s, seen FROM held
    UNION ALL
    SELECT namespace, until_rv, -gpus, NULL, NULL, false FROM held WHERE until_rv IS NOT NULL
),
levels AS (SELECT *, sum(step) OVER (PARTITION BY namespace ORDER BY rv) AS total FROM steps QUALIFY seen),
-- Lowering a quota evicts nothing, and quotas come on another watch: a charge is allowed the most in force around it.
limits AS (
    SELECT namespace, tenant, quota, min(from_s) AS from_s, max(coalesce(to_s, 'inf')) AS to_s
    FROM (
        SELECT *, count_if(changed) OVER (PARTITION BY namespace ORDER BY from_rv) AS stretch
        FROM (
            SELECT *, (quota, from_s) IS DISTINCT FROM lag((quota, to_s)) OVER (PARTITION BY namespace ORDER BY from_rv)
                AS changed
            FROM quotas
        )
    )
    GROUP BY namespace, tenant, quota, stretch
)
SELECT q.tenant, l.from_s AS t_s, l.charged, l.step AS gpus, l.total AS gpus_charged, max(q.quota) AS quota, l.rv
FROM levels l
JOIN limits q ON q.namespace = l.namespace AND q.from_s <= l.from_s + skew_s() AND q.to_s >= l.from_s - skew_s()
WHERE NOT EXISTS (
    FROM gaps g WHERE g.kind = 'ResourceQuota' AND l.from_s BETWEEN g.from_s AND coalesce(g.to_s, end_s()) + skew_s()
)
GROUP BY ALL
-- Around a quota's creation or deletion there may have been no limit at all.
HAVING min(q.from_s) <= greatest(0, l.from_s - skew_s()) AND max(q.to_s) > l.from_s + skew_s();

CREATE VIEW summary AS
SELECT count(*) AS examined,
    EXISTS (
        FROM jobs
        WHERE gpus > 0
            AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".quota') IS NOT NULL
    ) AS applies
FROM new_charges;

SELECT * EXCLUDE (rv) FROM new_charges WHERE gpus_charged > quota ORDER BY rv;
