/*
question: What did each tenant wait for, and who held that longest?
*/
SELECT tenant, cause, quota, resource, flavor, sum(seconds) AS seconds,
    arg_max(holder, seconds) AS main_holder
FROM (
    SELECT tenant, cause, quota, resource, flavor, holder, sum(to_s - from_s) AS seconds
    FROM wait_causes
    GROUP BY ALL
)
GROUP BY ALL
ORDER BY seconds DESC, tenant, cause;
