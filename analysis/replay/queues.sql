-- ResourceQuotas or Queues, each as it first stood. A queue that is owed nothing only borrows.
WITH weights AS (
    SELECT name, arg_min(object ->> '$.spec.weight', t_s)::BIGINT AS weight FROM _capture_events WHERE kind = 'Queue'
        GROUP BY name
)
SELECT tenant AS name, false AS is_cohort, NULL AS parent, false AS strict, coalesce(nominal, q.quota) AS quota,
    CASE WHEN nominal IS NULL THEN 0 WHEN q.quota IS NOT NULL THEN greatest(0, q.quota - nominal) END AS borrow,
    NULL AS lend, nullif(weight, 1) AS weight
FROM quotas q LEFT JOIN weights w ON w.name = q.tenant
WHERE from_s <= getvariable('until_s')
QUALIFY row_number() OVER (PARTITION BY tenant ORDER BY from_s, q.quota) = 1
ORDER BY name;
