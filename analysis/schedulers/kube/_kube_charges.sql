-- ResourceQuota charges a pod from its creation until it ends, or until it has outstayed its grace period.
-- It charges a claim for as long as that exists, allocated or not.
CREATE TABLE _kube_charges AS
WITH deadlines AS (
    -- A deletion that we heard of late may have been asked for at any time since the gap began.
    SELECT uid, deleting_rv, grace_s - skew_s() + least(deleting_s, (
        SELECT min(g.from_s) FROM gaps g WHERE g.kind = 'Pod' AND deleting_s BETWEEN g.from_s AND g.to_s + skew_s()
    )) AS deadline_s
    FROM _pods
    WHERE deleting_s IS NOT NULL AND grace_s IS NOT NULL
),
overdue AS (
    SELECT uid, greatest(h.rv, deleting_rv) AS rv FROM deadlines ASOF LEFT JOIN _pod_clock h ON h.t_s <= deadline_s
),
claims AS (
    SELECT any_value(namespace) AS account, any_value(name) AS charged, any_value(asked) AS asked, min(t_s) AS from_s,
        NOT arg_min(listed, (rv, t_s)) AS seen, min(rv) AS from_rv, any_value(pod_uid) AS pod_uid,
        min(t_s) FILTER (gone) AS gone_s, max(t_s) AS last_s, bool_or(deleting) AS deleting,
        -- One that was orphaned is meant to stay, though without devices.
        arg_max(pod_uid IS NULL AND results IS NULL, (rv, t_s)) AS orphaned,
        coalesce(max(rv) FILTER (NOT deleting), min(rv) - 1) AS last_whole_rv,
        CASE WHEN NOT arg_min(listed, (rv, t_s)) FILTER (deleting) THEN min(rv) FILTER (deleting) END AS deleting_rv
    FROM _claim_events
    GROUP BY uid
),
claimed AS (
    SELECT *, unnest(asked).deviceClassName AS flavor, unnest(asked).count AS devices,
        coalesce(gone_s, _vanished_s('resource.k8s.io', 'ResourceClaim', last_s)) AS to_s
    FROM claims
)
SELECT quota, account, pod AS charged, job, resource, flavor, quantity, created_s AS from_s, creation_seen AS seen,
    created_rv AS from_rv, least(alive_until_rv, overdue.rv + 1) AS until_rv, ended_s AS to_s, 'pod' AS lasts_for
FROM _pods p JOIN _quota_demands d ON d.account = p.namespace AND d.shape = p.shape LEFT JOIN overdue USING (uid)
WHERE flavor = ''
UNION ALL BY NAME
SELECT quota, account, charged, job, _device_resource(flavor) AS resource, flavor, devices AS quantity, from_s, seen,
    from_rv, to_s, 'claim' AS lasts_for, CASE WHEN NOT orphaned THEN p.ended_s END AS done_s,
    coalesce(c.deleting_rv, CASE WHEN deleting OR to_s IS NOT NULL THEN last_whole_rv + 1 END) AS until_rv
FROM claimed c
LEFT JOIN (SELECT DISTINCT quota, account, flavor FROM _resource_quotas WHERE len(scopes) = 0) USING (account, flavor)
LEFT JOIN _pods p ON p.uid = c.pod_uid
WHERE devices > 0;
