-- Why each ask has no nodes.
CREATE VIEW _awaiting_nodes AS
WITH reasons AS (
    SELECT job, in_part, 'nodes' AS stage, asked_s, greatest(a.since_s, room_s) AS since_s, yields,
        CASE pods WHEN 1 THEN 'its pod fits on ' || node ELSE 'all its pods fit' END AS problem,
        CASE
            WHEN f.ask IS NULL AND NOT mixed THEN 'no node could ever take it'
            WHEN a.obstacle IS NOT NULL THEN a.obstacle
            WHEN job IN (SELECT job FROM _pods WHERE refused AND bound_s IS NULL AND stopped_s IS NULL)
                THEN 'the API server refuses to bind its pod'
            WHEN room_s = 'inf' AND NOT mixed THEN 'no node has room for it'
        END AS obstacle, a.hopeless OR (NOT mixed AND (f.ask IS NULL
            -- A queue that picks nodes gives each pod a selector of its own.
            OR (slots < needed AND NOT (queued AND trait('reserves_quota'))))) AS hopeless,
        CASE WHEN (a.preempt_s IS NOT NULL OR (a.obstacle IS NULL AND room_s = 'inf')) AND evicting_s IS NOT NULL
                AND NOT making_room AND unfollowed IS NULL AND together IS NULL AND domain_key IS NULL
                AND gpu_share IS NULL
            THEN greatest(coalesce(a.preempt_s, a.since_s), evicting_s)
        END AS preempt_s, doubt AS preempt_doubt,
        CASE
            WHEN a.obstacle IS NOT NULL OR (coalesce(room_s, 'inf') = 'inf' AND NOT mixed) THEN NULL
            WHEN coalesce(room_s, 'inf') = 'inf' THEN 'its pods differ, and the largest would not fit in the place of each'
            WHEN unfollowed IS NOT NULL AND NOT (starts_with(unfollowed, 'a claim') AND coalesce(gpu_share::VARCHAR, partition) IS NOT NULL)
                THEN 'nodes have room, but its pod has ' || unfollowed
            WHEN together IS NOT NULL AND domain_key IS NULL THEN 'nodes have room, but its pod has a pod affinity'
            ELSE a.unjudged
        END AS unjudged
    FROM (
        SELECT a.*, u.mixed AND exact IS NULL AS mixed, making_room, CASE WHEN u.mixed THEN a.pods ELSE needed END AS needed,
            queued
        FROM _asks a JOIN _unstarted u USING (job)
    ) a
        JOIN shapes USING (shape)
    LEFT JOIN (SELECT ask, sum(slots) AS slots FROM (SELECT DISTINCT ask, node, slots FROM _candidates)
        GROUP BY ask) USING (ask)
    LEFT JOIN _fits f USING (ask) LEFT JOIN _fits_by_evicting USING (job, ask)
)
SELECT r.* EXCLUDE (in_part) REPLACE (coalesce(r.obstacle, part.obstacle) AS obstacle,
    r.hopeless OR part.hopeless AS hopeless, CASE WHEN part.obstacle IS NULL THEN r.unjudged END AS unjudged)
FROM (FROM reasons WHERE in_part IS NULL) r
LEFT JOIN (FROM reasons WHERE in_part AND obstacle IS NOT NULL) part USING (job);
