/*
summary: Tenants that compete for GPUs get shares in proportion to their weights, by Jain's index.
violation: competing tenants got unequal shares
role: threshold
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {priority: priority, load: load, phase: phase}
recorded: true
*/
CREATE TABLE weights AS
SELECT tenant, coalesce(
    json_extract_string(getvariable('manifest'), '$.profile.tenants."' || tenant || '".weight')::BIGINT, 1) AS weight
FROM (SELECT DISTINCT tenant FROM _selected_jobs);

-- GPUs are counted for each unit of weight.
CREATE TABLE shares AS
WITH spans AS (
    SELECT tenant, p.bound_s AS from_s, coalesce(p.ended_s, end_s()) AS to_s, p.gpus AS held, 0 AS wanted
    FROM pods p JOIN _selected_jobs USING (job)
    UNION ALL
    SELECT tenant, from_s, to_s, 0, u.gpus FROM _unplaced u JOIN _selected_jobs USING (job)
),
steps AS (
    SELECT tenant, CASE sign WHEN 1 THEN from_s ELSE to_s END AS t_s,
        sum(sign * held) AS held, sum(sign * wanted) AS wanted
    FROM spans, (VALUES (1), (-1)) signs(sign)
    WHERE from_s < to_s AND tenant IS NOT NULL
    GROUP BY tenant, t_s
),
levels AS (
    SELECT tenant, t_s, weight, sum(held) OVER w / weight AS held, sum(wanted) OVER w / weight AS wanted
    FROM steps JOIN weights USING (tenant)
    WINDOW w AS (PARTITION BY tenant ORDER BY t_s)
),
instants AS (
    SELECT t_s, _phase_s(t_s, next_s) AS seconds
    FROM (SELECT t_s, lead(t_s) OVER (ORDER BY t_s) AS next_s FROM (SELECT DISTINCT t_s FROM steps))
    WHERE next_s IS NOT NULL
),
-- A tenant competes while it has pods waiting and could use an equal share. One that asks for less is not wronged.
present AS (
    SELECT i.t_s, i.tenant, seconds, weight, held,
        wanted > 0 AND held + wanted >= sum(held * weight) OVER w / sum(weight) OVER w AS hungry
    FROM (FROM instants, (SELECT DISTINCT tenant FROM steps)) i
    ASOF JOIN levels l ON l.tenant = i.tenant AND l.t_s <= i.t_s
    WHERE held + wanted > 0 AND seconds > 0
    WINDOW w AS (PARTITION BY i.t_s)
),
-- So does one that has all it wants, if that is more than any who wait have got.
competing AS (FROM present QUALIFY hungry OR held > max(held) FILTER (hungry) OVER (PARTITION BY t_s)),
contests AS (
    SELECT *, sum(held * weight) OVER w / sum(weight) OVER w AS equal
    FROM competing
    WINDOW w AS (PARTITION BY t_s)
    QUALIFY count(*) OVER w > 1
)
SELECT tenant, sum(held * seconds) AS gpu_s, sum(equal * seconds) AS equal_gpu_s, gpu_s / equal_gpu_s AS of_equal_share
FROM contests
GROUP BY tenant
HAVING equal_gpu_s > 0;

CREATE TABLE summary AS
SELECT count(*) AS examined, sum(of_equal_share) ** 2 / (count(*) * sum(of_equal_share ** 2)) AS measured FROM shares;

FROM shares WHERE (SELECT measured FROM summary) < _limit() - 1e-9 ORDER BY of_equal_share, tenant;
