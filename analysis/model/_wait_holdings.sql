-- In each slice of a wait, the few jobs that held most of what it lacked, or else what its finding names.
CREATE TABLE _wait_holdings AS
WITH RECURSIVE quotas AS MATERIALIZED (
    SELECT id, t_s, quota, resource, coalesce(f.flavor, '') AS flavor, account, wanted,
        hash(t_s, quota, resource, f.flavor, account, wanted) AS ask
    FROM _wait_findings f JOIN (SELECT id, wanted, hopeless FROM _full_quotas) USING (id)
    WHERE cause = 'quota' AND holder IS NULL AND NOT hopeless
),
members AS (
    SELECT DISTINCT ask, t_s, quota, resource, flavor, account, wanted FROM quotas
    UNION
    SELECT ask, m.t_s, l.quota, m.resource, m.flavor, m.account, wanted
    FROM members m JOIN _quota_loads l
        ON l.t_s = m.t_s AND l.parent = m.quota AND l.resource = m.resource AND l.flavor = m.flavor
),
held AS (
    -- Of queues that share, those that hold more than their own come first, as the job's would with it.
    SELECT ask, job, quantity, from_s,
        (exceeds(used + CASE WHEN l.account = m.account THEN wanted ELSE 0 END, nominal) IS TRUE)::INT AS foremost
    FROM members m LEFT JOIN _quota_loads l USING (t_s, quota, resource, flavor)
    JOIN _quota_charges USING (quota, resource, flavor)
    -- What another queue holds of the quota that it does not lend is in nobody's way.
    WHERE from_s <= t_s AND to_s > t_s AND (l.account = m.account OR exceeds(used, kept) IS NOT FALSE)
    UNION ALL
    -- A victim that is still shutting down comes first. Then, where there was enough in all, those that kept a node
    -- from being whole.
    SELECT ask, job, quantity, from_s, CASE WHEN preempted_s <= t_s THEN 2
        ELSE (cause = 'fragmentation' AND [s.pods FOR s IN spare IF s.resource = resource][1] > 1e-9)::INT END
    FROM (SELECT DISTINCT ask, cause, resource FROM _wait_findings WHERE ask IS NOT NULL)
    JOIN (FROM _node_rooms WHERE open AND free < empty) USING (ask) JOIN _node_loads USING (node, resource)
    WHERE from_s <= t_s AND to_s > t_s
),
most AS (
    SELECT ask, job AS holder, sum(quantity) AS quantity, min(from_s) AS since_s
    FROM (FROM held QUALIFY foremost = max(foremost) OVER (PARTITION BY ask))
    GROUP BY ask, job
    QUALIFY row_number() OVER (PARTITION BY ask ORDER BY sum(quantity) DESC, since_s, job) <= 10
)
SELECT id, m.holder, quantity, since_s
FROM (SELECT id, job, coalesce(q.ask, f.ask) AS ask FROM _wait_findings f LEFT JOIN quotas q USING (id))
JOIN most m USING (ask)
WHERE m.holder <> job
UNION ALL
SELECT id, holder, NULL, NULL FROM _wait_findings WHERE holder IS NOT NULL;
