-- The waiting jobs that would fit on nodes without the pods that they may evict, and since when nothing moved there.
CREATE TABLE _fits_by_evicting AS
WITH rights AS MATERIALIZED (SELECT row_number() OVER () AS id, * FROM _evictable),
users AS (SELECT id, job, ask FROM (SELECT id, unnest(jobs) AS job FROM rights) JOIN _asks USING (job)),
spoils AS (
    SELECT id, node, resource, sum(quantity) AS freed
    FROM (SELECT id, unnest(victims) AS uid FROM rights) JOIN pods USING (uid) JOIN demands USING (shape)
    GROUP BY ALL
),
places AS (
    SELECT id, ask, node, any_value(domain) AS domain, any_value(pods) AS pods,
        max(greatest(since_s, from_s)) AS since_s,
        greatest(0, min(floor((offer - coalesce(used, 0) + coalesce(freed, 0)) / quantity + kept::INT + 1e-9))) AS slots
    FROM (SELECT DISTINCT id, ask FROM users) JOIN _candidates USING (ask)
    LEFT JOIN (FROM _node_usage WHERE to_s = 'inf') USING (node, resource) LEFT JOIN spoils USING (id, node, resource)
    GROUP BY id, ask, node
),
enough AS (
    SELECT id, ask, since_s FROM places
    QUALIFY sum(slots) OVER (PARTITION BY id, ask, domain ORDER BY since_s) >= pods
)
SELECT job, ask, since_s AS evicting_s, doubt
FROM enough JOIN users USING (id, ask) JOIN rights USING (id)
QUALIFY row_number() OVER (PARTITION BY job, ask ORDER BY doubt NULLS FIRST, since_s) = 1;
