-- The queues that take jobs, each as it first stood. One whose quota is unlimited is owed all that it may have.
SELECT tenant AS name, false AS is_cohort, NULL AS parent, false AS strict, coalesce(nominal, maximum)::BIGINT AS quota,
    CASE WHEN nominal IS NULL THEN 0 WHEN maximum IS NOT NULL THEN greatest(0, maximum - nominal) END::BIGINT AS borrow,
    NULL AS lend, CASE WHEN round(weight) > 1 THEN round(weight)::BIGINT END AS weight
FROM _kai_queues
WHERE resource = gpu() AND from_s <= getvariable('until_s')
    AND account NOT IN (SELECT account FROM _kai_tree WHERE account <> queue)
QUALIFY row_number() OVER (PARTITION BY account ORDER BY from_rv) = 1
ORDER BY name;
