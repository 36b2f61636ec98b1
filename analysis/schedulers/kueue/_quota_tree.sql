-- A member's quota is its own and what those under it lend.
WITH RECURSIVE climb AS (
    SELECT from_s, member, flavor, resource, (SELECT max(depth) FROM _kueue_tree) AS level, nominal AS total
    FROM _kueue_tree
    UNION ALL
    SELECT from_s, CASE WHEN depth = level THEN parent ELSE member END AS upper, flavor, resource, level - 1,
        sum(CASE WHEN depth = level THEN least(total, lend) ELSE total END)
    FROM climb JOIN _kueue_tree USING (from_s, member, flavor, resource)
    WHERE level > 0
    GROUP BY from_s, upper, flavor, resource, level
)
SELECT member AS quota, queue AS account, parent, depth, resource, flavor, resource_group, from_s, to_s,
    total + CASE WHEN parent IS NULL THEN 0 ELSE borrow END AS maximum, greatest(0, total - lend) AS kept, nominal,
    node_labels, [t FOR t IN taints IF t.effect <> 'PreferNoSchedule'] AS taints, tolerations,
    topology IS NOT NULL AS picks_nodes
FROM _kueue_tree JOIN climb USING (from_s, member, flavor, resource)
LEFT JOIN (SELECT DISTINCT ON (flavor) * EXCLUDE (from_s, to_s) FROM _kueue_flavors ORDER BY to_s DESC) USING (flavor)
WHERE depth = level;
