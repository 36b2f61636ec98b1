-- Schedulers that preempt single pods say why in an Event. Taking several pods of a gang at once is one preemption.
INSERT INTO _evictions BY NAME
WITH said AS (
    SELECT e.involvedObject.uid AS uid, any_value(e.related.uid) AS preemptor_uid,
        any_value(CASE e.reason WHEN 'Evict' THEN regexp_extract(e.message, '\w+$') END) AS reason
    FROM (
        SELECT from_json(object, '{"reason": "VARCHAR", "message": "VARCHAR", "involvedObject": {"uid": "VARCHAR"},
            "related": {"uid": "VARCHAR"}}') AS e
        FROM _capture_events
        WHERE kind = 'Event' AND (contains(object, '"Preempted"') OR contains(object, '"Evict"'))
    )
    GROUP BY ALL
)
SELECT p.job, p.deleting_s AS t_s, p.uid AS pod_uid, other.job AS preemptor, p.deleting_s AS released_s,
    coalesce(said.reason, CASE WHEN getvariable('scheduler') <> 'volcano' THEN 'preempt' END) AS reason,
    NOT coalesce(p.created_rv < lag(p.deleting_rv) OVER w
        AND p.deleting_s <= lag(p.deleting_s) OVER w + skew_s(), false)
        AS preemption
FROM _pods p LEFT JOIN said USING (uid) LEFT JOIN _pods other ON other.uid = said.preemptor_uid
WHERE p.preempted AND p.disruption = 'PreemptionByScheduler'
WINDOW w AS (PARTITION BY p.job ORDER BY p.deleting_rv);

/** preemptions: A job's preemption. Several pods of a gang at once are one.
  t_s: When.
  job, victim: Both are the job that was preempted.
  preemptor: The job that it made room for. Volcano names none.
  reason: The scheduler's word for it.
*/
CREATE VIEW preemptions AS
SELECT t_s, job, preemptor, reason, job AS victim FROM _evictions WHERE preemption ORDER BY t_s, job;

-- Each time that the deciding scheduler gave a job GPUs.
CREATE VIEW _grants AS
SELECT job, reserved_s AS t_s FROM reservations
UNION ALL
SELECT job, bound_s FROM _pods WHERE bound_s IS NOT NULL AND getvariable('scheduler') <> 'kueue';
