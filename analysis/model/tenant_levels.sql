/** tenant_levels(stretches): How many of some stretches a tenant has under way, from one change to the next.
    `stretches` names a relation with `tenant`, `gpus`, `from_s` and `to_s`.
  tenant, from_s, to_s: Who, and when.
  number, gpus: The stretches, and their GPUs.
*/
CREATE MACRO tenant_levels(stretches) AS TABLE
SELECT tenant, t_s AS from_s, lead(t_s, 1, end_s()) OVER w AS to_s, sum(sum(sign)) OVER w::BIGINT AS number,
    sum(sum(sign * gpus)) OVER w::BIGINT AS gpus
FROM (SELECT tenant, gpus, unnest([from_s, to_s]) AS t_s, unnest([1, -1]) AS sign FROM query_table(stretches))
GROUP BY tenant, t_s
WINDOW w AS (PARTITION BY tenant ORDER BY t_s)
QUALIFY t_s < end_s();
