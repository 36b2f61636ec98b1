-- The requests that break a limit between their queue and the root, under each tree that stood within `margin_s`.
-- `asks` has id, t_s, queue, flavor, resource and quantity, one row for each id.
-- `loads` has id, queue and used: what each queue holds of the same, with that request.
-- A member passes up the quota that it lends, and the usage that the rest of its quota does not cover.
CREATE MACRO _kueue_overdrafts(asks, loads, margin_s) AS TABLE
WITH RECURSIVE starts AS (
    SELECT a.id, t.from_s, t.member, t.queue, t.flavor, t.resource, t.nominal,
        CASE WHEN t.queue = a.queue THEN a.quantity ELSE 0 END AS mine
    FROM query_table(asks) a
    JOIN _kueue_tree own ON own.queue = a.queue AND own.flavor = a.flavor AND own.resource = a.resource
        AND own.from_s <= a.t_s + margin_s AND own.to_s > a.t_s - margin_s
    JOIN _kueue_tree t ON t.from_s = own.from_s AND t.flavor = own.flavor AND t.resource = own.resource
        AND t.root = own.root
),
climb AS (
    SELECT id, from_s, member, flavor, resource, (SELECT max(depth) FROM _kueue_tree) AS level, nominal AS quota,
        coalesce(used, 0) AS used, mine
    FROM starts LEFT JOIN query_table(loads) USING (id, queue)
    UNION ALL
    SELECT id, from_s, CASE WHEN rises THEN parent ELSE member END AS upper, flavor, resource, level - 1,
        sum(quota - kept), sum(greatest(0, used - kept)), sum(least(mine, greatest(0, used - kept)))
    FROM (
        SELECT c.*, t.parent, t.depth = c.level AS rises,
            CASE WHEN rises THEN greatest(0, c.quota - t.lend) ELSE 0 END AS kept
        FROM climb c JOIN _kueue_tree t USING (from_s, member, flavor, resource)
        WHERE c.level > 0
    )
    GROUP BY id, from_s, upper, flavor, resource, level
),
by_tree AS (
    SELECT id, arg_max({member: member, used: used, most: most}, depth) FILTER (exceeds(used, most)) AS broken
    FROM (
        SELECT id, from_s, member, used, quota + CASE WHEN parent IS NULL THEN 0 ELSE borrow END AS most, depth
        FROM climb JOIN _kueue_tree t USING (from_s, member, flavor, resource)
        WHERE t.depth = level AND mine > 0
    )
    GROUP BY id, from_s
)
SELECT id, unnest(any_value(broken)) FROM by_tree GROUP BY id HAVING count(broken) = count(*);
