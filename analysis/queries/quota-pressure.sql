/*
question: How long was each tenant at its limit, or borrowing?
*/
SELECT tenant, max(nominal) AS nominal, max(quota) AS quota, max(used) AS peak,
    coalesce(sum(coalesce(to_s, end_s()) - from_s) FILTER (used >= quota), 0) AS at_limit_s,
    coalesce(sum(coalesce(to_s, end_s()) - from_s) FILTER (used > nominal), 0) AS borrowing_s
FROM quotas
GROUP BY tenant
ORDER BY at_limit_s DESC, tenant;
