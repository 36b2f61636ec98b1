-- ResourceQuota charges a pod from its creation until it ends, or until it has outstayed its grace period.
INSERT INTO _charges BY NAME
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
)
SELECT namespace, pod AS charged, gpus, created_s AS from_s, creation_seen AS seen, created_rv AS from_rv,
    least(alive_until_rv, overdue.rv + 1) AS until_rv, ended_s AS to_s
FROM _pods LEFT JOIN overdue USING (uid)
WHERE gpus > 0;
