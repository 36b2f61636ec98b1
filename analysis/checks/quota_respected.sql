/*
summary: No new charge takes a tenant past its quota, in any resource.
violation: a tenant was charged more than its quota
role: invariant
needs: [quotas]
reads: [Pod, ResourceQuota]
promise: quota
certain: true
recorded: true
*/
CREATE TABLE own AS FROM new_charges WHERE account IN (SELECT unnest([account, namespace]) FROM job_specs
    WHERE judged(job));

-- A job that was kept out for asking more than its whole quota is evidence too.
CREATE VIEW summary AS
SELECT count(DISTINCT (charged, rv)) + (
        SELECT count(*) FROM jobs JOIN tenants USING (tenant)
        WHERE gpus // pods > quota + borrow AND state = 'pending' AND submitted_s < end_s() - skew_s()
    ) AS examined,
    bool_or(exceeds(total, maximum)) AS suspects,
    count(*) > 0 OR EXISTS (FROM jobs JOIN tenants USING (tenant)
        WHERE gpus > 0 AND quota + borrow IS NOT NULL) AS applies
FROM own;

-- A scheduler decides by the limits that it last heard of. The API server, which keeps ResourceQuotas, always has.
WITH changes AS (
    SELECT account, layer, resource, from_s FROM limits
    QUALIFY (maximum, nominal) IS DISTINCT FROM lag((maximum, nominal), 1, (maximum, nominal))
        OVER (PARTITION BY quota, resource, flavor ORDER BY from_rv)
    UNION ALL
    SELECT NULL, 'queue', NULL, t_s FROM edits WHERE kind IN ('Cohort', 'ClusterQueue') AND NOT cosmetic
),
stale AS (
    SELECT account, c.resource, c.from_s,
        CASE WHEN disturbs(fault, 'speed') THEN c.from_s + 2 * delay_s + skew_s() ELSE deaf_until_s END AS to_s
    FROM outages o JOIN changes c ON c.from_s BETWEEN o.from_s - skew_s() AND over_s
    WHERE layer = 'queue'
        AND (components = [trait('decider')] OR list_has_any(components, trait('assistants')::VARCHAR[]))
        AND CASE
        WHEN disturbs(fault, 'watch') THEN o.resource IN ('cohorts', 'clusterqueues', 'queues')
        ELSE disturbs(fault, 'hearing')
    END
)
SELECT tenant, t_s, charged, resource, quantity, limited_by, total, maximum, CASE
        WHEN in_gap THEN 'the capture has a gap, so the total or the limit is not certain'
        WHEN NOT starts_with(limited_by, 'ResourceQuota') AND EXISTS (
            FROM stale s
            WHERE c.t_s BETWEEN s.from_s AND s.to_s AND coalesce(s.resource = c.resource, true)
                AND (starts_with(limited_by, 'Cohort') OR coalesce(s.account = c.account, true))
        ) THEN 'it is over a limit that a fault may have kept the scheduler from hearing of'
    END AS unjudged
FROM own c
WHERE exceeds(total, maximum)
ORDER BY rv, resource;
