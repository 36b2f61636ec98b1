WITH room AS (
    SELECT job, bool_or(exceeds(lacking, ceiling)) AS hopeless, bool_or(exceeds(held + lacking, ceiling)) AS full,
        bool_or(exceeds(held + lacking, share)) AS over_share, max(held) = 0 AS idle,
        max(full_s) AS full_s
    FROM (
        SELECT *, (
            SELECT max(coalesce(l.to_s, end_s())) FROM _volcano_limits l
            WHERE l.account = r.queue AND l.resource = r.resource
                AND exceeds(l.used + r.lacking, least(l.maximum, r.ceiling))
        ) AS full_s
        FROM _volcano_room r
    )
    GROUP BY job
),
waiting AS (
    FROM _volcano_groups g
    WHERE finished_s IS NULL AND NOT EXISTS (
        SELECT 1 FROM _volcano_pods p WHERE p.job = g.job
        HAVING count(*) = count(least(bound_s, stopped_s)) AND count(*) > count(stopped_s)
    )
),
shared_out AS (SELECT coalesce(_volcano_uses('proportion'), is_shared()) AS by_weight)
SELECT job, made_s AS asked_s,
    greatest(made_s, full_s, (SELECT max(c.to_s) FROM _volcano_queues c WHERE c.queue = g.queue AND NOT c.open),
        -- Shares move whenever another queue wants less.
        CASE WHEN by_weight THEN (SELECT max(ended_s) FROM _volcano_pods p WHERE p.queue <> g.queue) END) AS since_s,
    CASE
        WHEN q.open IS NOT TRUE THEN 'its queue is not open'
        WHEN r.hopeless THEN 'it asks for more than its queue can ever have'
        WHEN r.full THEN 'its quota has no room for it'
        WHEN over_share AND _volcano_uses('proportion') AND NOT idle THEN 'its queue has its share'
        WHEN EXISTS (FROM waiting o WHERE o.job <> g.job AND (o.has_sla OR _volcano_uses('sla-waiting-time')))
            THEN 'room is kept for a job that has an SLA'
    END AS obstacle, q.open IS NOT TRUE OR r.hopeless AS hopeless,
    CASE WHEN r.full AND NOT r.hopeless THEN made_s END AS preempt_s,
    CASE
        WHEN over_share AND _volcano_uses('proportion')
            THEN 'nodes have room, but it needs more than its idle queue''s share; Volcano may intend this'
        WHEN over_share AND by_weight
            THEN 'it needs more than the share of its queue, if this cluster divides by weight'
        WHEN nested THEN 'its queue is under another, whose limits are not followed'
    END AS unjudged, true AS placed, kept_out AS yields
FROM waiting g LEFT JOIN room r USING (job) LEFT JOIN (FROM _volcano_queues WHERE to_s IS NULL) q USING (queue)
CROSS JOIN shared_out;
