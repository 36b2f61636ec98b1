/*
summary: Tenants that compete for GPUs get shares in proportion to their weights, by Jain's index.
violation: competing tenants got unequal shares
role: threshold
needs: [fair sharing, preemption]
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {priority: priority, load: load, phase: phase}
recorded: true
*/
-- A weight that the profile means a tenant to have counts even where the scheduler cannot be told of it.
CREATE TABLE weights AS
SELECT tenant, coalesce(any_value(t.weight), nullif(arg_max(q.weight, q.from_s), 0), 1) AS weight
FROM selected_jobs j JOIN (SELECT job, account FROM job_specs) s USING (job) LEFT JOIN tenants t USING (tenant)
LEFT JOIN queues q ON q.queue = s.account
GROUP BY tenant;

-- Tenants compete only for nodes that one of them waits for. Each is owed a share by weight of what all hold there,
-- and no more than it wants.
CREATE TABLE shares AS
WITH spans AS (
    SELECT node_group, tenant, p.bound_s AS from_s, coalesce(p.ended_s, end_s()) AS to_s, p.gpus AS held, 0 AS waiting
    FROM pods p JOIN selected_jobs USING (job) JOIN (SELECT DISTINCT node, node_group FROM reaches) USING (node)
    UNION ALL
    SELECT node_group, tenant, from_s, to_s, 0, u.gpus
    FROM unplaced u JOIN selected_jobs USING (job) JOIN (SELECT DISTINCT reach, node_group FROM reaches) USING (reach)
    -- A job that could not start in an empty cluster loses to no one.
    WHERE job NOT IN (SELECT job FROM waiting_jobs WHERE hopeless)
),
steps AS (
    SELECT node_group, tenant, CASE sign WHEN 1 THEN from_s ELSE to_s END AS t_s,
        sum(sign * held) AS held, sum(sign * waiting) AS waiting
    FROM spans CROSS JOIN (VALUES (1), (-1)) signs(sign)
    WHERE from_s < to_s
    GROUP BY node_group, tenant, t_s
),
levels AS (
    SELECT node_group, tenant, t_s, sum(held) OVER w AS held, sum(waiting) OVER w AS waiting
    FROM steps
    WINDOW w AS (PARTITION BY node_group, tenant ORDER BY t_s)
),
instants AS (
    SELECT node_group, t_s, phase_s(t_s, next_s) AS seconds
    FROM (
        SELECT *, lead(t_s) OVER (PARTITION BY node_group ORDER BY t_s) AS next_s
            FROM (SELECT DISTINCT node_group, t_s FROM steps)
    )
    WHERE next_s IS NOT NULL
),
claims AS (
    SELECT (i.node_group, i.t_s) AS contest, i.tenant, seconds, weight, held, waiting, held + waiting AS wanted,
        sum(held) OVER w AS total
    FROM (FROM instants JOIN (SELECT DISTINCT node_group, tenant FROM steps) USING (node_group)
        JOIN weights USING (tenant)) i
    ASOF JOIN levels l ON l.node_group = i.node_group AND l.tenant = i.tenant AND l.t_s <= i.t_s
    WHERE wanted > 0 AND seconds > 0
    WINDOW w AS (PARTITION BY i.node_group, i.t_s)
    QUALIFY count(*) OVER w > 1 AND sum(waiting) OVER w > 0
)
-- One that always had all it wanted, and no more than its share, competed for nothing.
SELECT tenant, sum(held * seconds) / any_value(weight) AS gpu_s,
    sum(share * seconds) / any_value(weight) AS equal_gpu_s,
    gpu_s / equal_gpu_s AS of_equal_share
FROM fair_shares('claims')
GROUP BY tenant
HAVING equal_gpu_s > 0 AND sum(seconds) > skew_s() AND bool_or(waiting > 0 OR exceeds(held, share))
QUALIFY count(*) OVER () > 1;

CREATE TABLE summary AS
SELECT count(*) AS examined, sum(of_equal_share) ** 2 / (count(*) * sum(of_equal_share ** 2)) AS measured FROM shares;

FROM shares WHERE (SELECT measured FROM summary) < check_limit() - 1e-9 ORDER BY of_equal_share, tenant;
