/*
summary: No new charge takes a tenant past its quota.
violation: a tenant was charged more GPUs than its quota
role: invariant
reads: [Pod, ResourceQuota]
promise: quota
certain: true
recorded: true
*/
CREATE TABLE all_charges AS
SELECT *, EXISTS (FROM _stale_limits s WHERE t_s BETWEEN s.from_s AND s.to_s) AS stale
FROM _new_charges
WHERE account IN (SELECT account FROM _job_specs WHERE _judged(job) OR _altered(job));

CREATE VIEW new_charges AS SELECT * EXCLUDE (stale) FROM all_charges WHERE NOT stale;

CREATE VIEW summary AS
SELECT count(*) AS examined,
    count(*) > 0 OR EXISTS (
        FROM jobs
        WHERE gpus > 0
            AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".quota') IS NOT NULL
            AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".borrow') IS NOT NULL
    ) AS applies,
    (
        SELECT count(*) || ' charges were over a limit that a fault may have kept the scheduler from hearing of'
        FROM all_charges
        WHERE stale AND gpus_charged > quota
        HAVING count(*) > 0
    ) AS doubt
FROM new_charges;

SELECT * EXCLUDE (rv, account) FROM new_charges WHERE gpus_charged > quota ORDER BY rv;
