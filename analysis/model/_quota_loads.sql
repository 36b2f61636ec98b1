-- What each member of `_quota_tree` held at each instant of `_wait_slices`, with those under it.
CREATE TABLE _quota_loads AS
WITH RECURSIVE levels AS (
    SELECT quota, resource, flavor, t_s, sum(sum(step)) OVER (PARTITION BY quota, resource, flavor ORDER BY t_s) AS used
    FROM (SELECT *, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step FROM _quota_charges)
    GROUP BY quota, resource, flavor, t_s
),
tree AS MATERIALIZED (
    SELECT m.* EXCLUDE (from_s, to_s), i.t_s
    FROM (
        FROM (SELECT DISTINCT t_s FROM _wait_slices SEMI JOIN _wait_asks USING (id)),
            (SELECT DISTINCT quota, resource, flavor FROM _quota_tree)
    ) i
    ASOF JOIN (FROM _quota_tree WHERE from_s < to_s) m
        ON m.quota = i.quota AND m.resource = i.resource AND m.flavor = i.flavor AND m.from_s <= i.t_s
    WHERE i.t_s < m.to_s
),
climb AS (
    SELECT t.t_s, quota, resource, flavor, (SELECT max(depth) FROM _quota_tree) AS level, coalesce(used, 0) AS used
    FROM tree t ASOF LEFT JOIN levels USING (quota, resource, flavor, t_s)
    UNION ALL
    SELECT t_s, CASE WHEN depth = level THEN parent ELSE quota END AS upper, resource, flavor, level - 1,
        sum(CASE WHEN depth = level THEN greatest(0, used - kept) ELSE used END)
    FROM climb JOIN tree USING (t_s, quota, resource, flavor)
    WHERE level > 0
    GROUP BY t_s, upper, resource, flavor, level
)
SELECT * EXCLUDE (level) FROM tree JOIN climb USING (t_s, quota, resource, flavor) WHERE depth = level;
