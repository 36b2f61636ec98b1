-- Each pod that its scheduler marked as a victim, with what that scheduler's Event says of it.
CREATE TABLE _pod_evictions AS
WITH said AS (
    SELECT e.involvedObject.uid AS uid, any_value(e.related.uid) AS preemptor_uid, any_value(e.message) AS message
    FROM (
        SELECT from_json(object, '{"reason": "VARCHAR", "message": "VARCHAR", "involvedObject": {"uid": "VARCHAR"},
            "related": {"uid": "VARCHAR"}}') AS e
        FROM _capture_events
        WHERE kind = 'Event' AND (contains(object, '"Preempted"') OR contains(object, '"Evict"'))
    )
    GROUP BY ALL
)
SELECT p.job, p.deleting_s AS t_s, p.uid AS pod_uid, other.job AS preemptor, preemptor_uid, message,
    p.deleting_s AS released_s, p.scheduler_name,
    -- Taking several pods of a gang at once is one preemption.
    NOT coalesce(p.created_rv < lag(p.deleting_rv) OVER w AND p.deleting_s <= lag(p.deleting_s) OVER w + skew_s(),
        false)
        AS preemption
FROM (FROM _pods WHERE preempted) p LEFT JOIN said USING (uid)
LEFT JOIN _pods other ON other.uid = said.preemptor_uid
WINDOW w AS (PARTITION BY p.job ORDER BY p.deleting_rv);
