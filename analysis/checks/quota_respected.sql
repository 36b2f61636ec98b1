/*
summary: No new charge takes a tenant past its quota.
violation: a tenant was charged more GPUs than its quota
role: invariant
reads: [Pod, ResourceQuota]
promise: quota
certain: true
recorded: true
*/
CREATE TABLE new_charges AS
FROM _new_charges
WHERE account IN (SELECT account FROM _job_specs WHERE _judged(job) OR _altered(job))
    AND NOT EXISTS (FROM _stale_limits s WHERE t_s BETWEEN s.from_s AND s.to_s);

CREATE VIEW summary AS
SELECT count(*) AS examined,
    count(*) > 0 OR EXISTS (
        FROM jobs
        WHERE gpus > 0
            AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".quota') IS NOT NULL
            AND json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".borrow') IS NOT NULL
    ) AS applies
FROM new_charges;

SELECT * EXCLUDE (rv, account) FROM new_charges WHERE gpus_charged > quota ORDER BY rv;
