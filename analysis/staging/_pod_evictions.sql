-- Each pod that its scheduler marked as a victim, with what that scheduler's Event says of it.
CREATE TABLE _pod_evictions AS
WITH said AS (
    SELECT uid, any_value(related_uid) AS preemptor_uid, any_value(message) AS message FROM _notices
    WHERE reason <> 'FailedCreate'
    GROUP BY uid
)
SELECT p.job, p.deleting_s AS t_s, p.uid AS pod_uid, coalesce(other.job, gang.job) AS preemptor,
    CASE WHEN gang.uid IS NULL THEN preemptor_uid END AS preemptor_uid, message,
    p.deleting_s AS released_s, p.scheduler_name,
    -- Taking several pods of a gang at once is one preemption.
    NOT coalesce(p.created_rv < lag(p.deleting_rv) OVER w AND p.deleting_s <= lag(p.deleting_s) OVER w + skew_s(),
        false)
        AS preemption
FROM (FROM _pods WHERE preempted) p LEFT JOIN said USING (uid)
LEFT JOIN _pods other ON other.uid = said.preemptor_uid
LEFT JOIN _pod_groups gang ON gang.uid = said.preemptor_uid
WINDOW w AS (PARTITION BY p.job ORDER BY p.deleting_rv);
