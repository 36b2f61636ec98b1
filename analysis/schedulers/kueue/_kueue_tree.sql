-- The whole tree of queues and cohorts as it stood from each change of it to the next, for each flavor and resource.
CREATE TABLE _kueue_tree AS
WITH RECURSIVE specs AS (
    SELECT member, name, t_s, parent, shares, gone
    FROM _kueue_members
    QUALIFY hash(parent, shares, gone) IS DISTINCT
        FROM lag(hash(parent, shares, gone)) OVER (PARTITION BY member ORDER BY rv)
),
epochs AS (SELECT t_s AS from_s, lead(t_s, 1, 'inf'::DOUBLE) OVER (ORDER BY t_s) AS to_s FROM specs GROUP BY t_s),
declared AS (
    SELECT from_s, to_s, s.member, s.name, parent, shares
    FROM (FROM epochs CROSS JOIN (SELECT DISTINCT member FROM specs)) e
    ASOF JOIN specs s ON s.member = e.member AND s.t_s <= e.from_s
    WHERE NOT gone
),
-- A cohort need not have an object.
members AS (
    FROM declared
    UNION ALL BY NAME
    SELECT DISTINCT from_s, to_s, parent AS member FROM declared d
    WHERE parent IS NOT NULL AND NOT EXISTS (FROM declared p WHERE p.from_s = d.from_s AND p.member = d.parent)
),
levels AS (
    SELECT *, 0 AS depth, member AS root FROM members WHERE parent IS NULL
    UNION ALL
    SELECT m.*, depth + 1, root FROM members m JOIN levels l ON l.from_s = m.from_s AND l.member = m.parent
),
kinds AS (SELECT DISTINCT s.flavor, s.resource FROM (SELECT unnest(shares) AS s FROM specs))
SELECT from_s, to_s, member, CASE WHEN starts_with(member, 'ClusterQueue') THEN name END AS queue, parent, depth, root,
    flavor, resource, share.resource_group, coalesce(share.nominal, 0) AS nominal, share.borrow, share.lend
FROM (SELECT *, [s FOR s IN shares IF s.flavor = k.flavor AND s.resource = k.resource][1] AS share FROM levels
    CROSS JOIN kinds k);
