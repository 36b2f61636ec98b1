CREATE VIEW _kueue_limits AS
SELECT member AS quota, 'queue' AS layer, name AS account, tenant, s.resource, s.flavor, t_s AS from_s, next_s AS to_s,
    rv AS from_rv, s.nominal + CASE WHEN parent IS NULL THEN 0 ELSE s.borrow END AS maximum, s.nominal,
    coalesce(_quantity([r.total FOR r IN [f FOR f IN reported IF f.name = s.flavor][1].resources
        IF r.name = s.resource][1]), 0)
        AS used
FROM (SELECT *, unnest(shares) AS s FROM _kueue_members WHERE kind = 'ClusterQueue' AND NOT gone);
