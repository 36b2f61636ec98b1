-- Why each ask has no nodes.
CREATE VIEW _awaiting_nodes AS
SELECT job, 'nodes' AS stage, asked_s, greatest(a.since_s, room_s) AS since_s, yields,
    CASE pods WHEN 1 THEN 'its pod fits on ' || node ELSE 'all its pods fit' END AS problem,
    CASE
        WHEN f.ask IS NULL AND NOT mixed THEN 'no node could ever take it'
        WHEN a.obstacle IS NOT NULL THEN a.obstacle
        WHEN room_s = 'inf' AND NOT mixed THEN 'no node has room for it'
    END AS obstacle, (f.ask IS NULL AND NOT mixed) OR a.hopeless AS hopeless,
    CASE WHEN (a.preempt_s IS NOT NULL OR (a.obstacle IS NULL AND room_s = 'inf')) AND evicting_s IS NOT NULL
            AND NOT u.nominated AND unfollowed IS NULL AND together IS NULL AND domain_key IS NULL
        THEN greatest(coalesce(a.preempt_s, a.since_s), evicting_s)
    END AS preempt_s, doubt AS preempt_doubt,
    CASE
        WHEN a.obstacle IS NOT NULL OR (coalesce(room_s, 'inf') = 'inf' AND NOT mixed) THEN NULL
        WHEN coalesce(room_s, 'inf') = 'inf' THEN 'its pods differ, and the largest would not fit in the place of each'
        WHEN unfollowed IS NOT NULL THEN 'nodes have room, but its pod has ' || unfollowed
        WHEN together IS NOT NULL AND domain_key IS NULL THEN 'nodes have room, but its pod has a pod affinity'
        ELSE a.unjudged
    END AS unjudged
FROM _asks a JOIN (SELECT job, mixed, nominated FROM _unstarted) u USING (job) JOIN shapes USING (shape)
LEFT JOIN _fits f USING (ask) LEFT JOIN _fits_by_evicting USING (job, ask);
