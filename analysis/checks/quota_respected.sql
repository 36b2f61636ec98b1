/*
summary: No new charge takes a tenant past its quota.
violation: a tenant was charged more GPUs than its quota
role: invariant
reads: [Pod, ResourceQuota]
promise: quota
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
    SELECT namespace, tenant, quota, from_s, lead(from_s) OVER (PARTITION BY namespace ORDER BY from_s, to_s) AS to_s
    FROM (FROM quotas QUALIFY quota IS DISTINCT FROM lag(quota) OVER (PARTITION BY namespace ORDER BY from_s, to_s))
)
SELECT q.tenant, l.from_s AS t_s, l.charged, l.step AS gpus, l.total AS gpus_charged, max(q.quota) AS quota, l.rv
FROM levels l
JOIN limits q ON q.namespace = l.namespace
    AND q.from_s <= l.from_s + skew_s() AND coalesce(q.to_s, end_s()) >= l.from_s - skew_s()
GROUP BY ALL;

CREATE VIEW summary AS
SELECT count(*) AS examined,
    EXISTS (
        FROM jobs
        WHERE gpus > 0 AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".quota') IS NOT NULL
    ) AS applies
FROM new_charges;

SELECT * EXCLUDE (rv) FROM new_charges WHERE gpus_charged > quota ORDER BY rv;
