/** wait_reasons: Why a job was waiting, in the words of whoever held it up. A gang's pods may each have one.
  job: Which.
  from_s, to_s: How long those words stood.
  source: The kind of object that carried them, or `API server`.
  reason, message: The words.
*/
CREATE VIEW wait_reasons AS
WITH owners AS (
    SELECT uid, job, least(started_s, stopped_s, end_s()) AS until_s FROM pods
    UNION ALL
    SELECT DISTINCT e.uid, coalesce(their_job, w.job), least(w.finished_s, end_s())
    FROM (SELECT DISTINCT uid, name FROM events WHERE kind IN ('Workload', 'PodGroup')) e
    LEFT JOIN _theirs USING (uid)
    JOIN workloads w ON w.workload = e.name AND w.job = coalesce(their_job, w.job)
),
parsed AS (
    SELECT uid, kind, t_s, resource_version AS rv, from_json(CASE WHEN type <> 'DELETED' THEN object END,
        '{"status": {"phase": "VARCHAR",
        "conditions": [{"type": "VARCHAR", "status": "VARCHAR", "reason": "VARCHAR", "message": "VARCHAR"}],
        "admissionChecks": [{"name": "VARCHAR", "state": "VARCHAR"}],
        "containerStatuses": [{"state": {"waiting": {"reason": "VARCHAR", "message": "VARCHAR"}}}]}}').status AS s
    FROM events
    WHERE kind IN ('Pod', 'Workload', 'PodGroup') AND t_s <= end_s()
),
said AS (
    SELECT uid, kind, t_s, rv, [
            _unprefixed(c.name) || ' is ' || c.state FOR c IN s.admissionChecks IF c.state <> 'Ready'
        ] AS checks,
        CASE
            WHEN kind = 'Pod' THEN coalesce(_condition(s.conditions, 'PodBound', 'False'),
                _condition(s.conditions, 'PodScheduled', 'False'))
            WHEN kind = 'Workload' THEN _condition(s.conditions, 'QuotaReserved', 'False')
            WHEN s.phase IN ('Pending', 'Inqueue') THEN _condition(s.conditions, 'Unschedulable', 'True')
        END AS why,
        coalesce((why).reason, s.containerStatuses[1].state.waiting.reason, CASE
            WHEN len(checks) > 0 THEN 'AdmissionCheck' END)
            AS reason,
        coalesce((why).message, s.containerStatuses[1].state.waiting.message, nullif(array_to_string(checks, ', '), ''))
            AS message
    FROM parsed
),
turns AS (
    SELECT uid, kind, reason, message, t_s AS from_s, lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s) AS next_s
    FROM (
        FROM said
        QUALIFY [reason, message] IS DISTINCT FROM lag([reason, message]) OVER (PARTITION BY uid ORDER BY rv, t_s)
    )
),
-- A quota that keeps a pod or a claim from being made says so only in an Event, which stands until the next pod is.
complaints AS (
    SELECT t_s, e.involvedObject.uid AS uid, e.reason, e.message
    FROM (
        SELECT t_s, from_json(object, '{"reason": "VARCHAR", "message": "VARCHAR",
            "involvedObject": {"uid": "VARCHAR"}}') AS e
        FROM _capture_events
        WHERE kind = 'Event' AND type <> 'DELETED'
            AND (contains(object, '"Failed') OR contains(object, '"Unschedulable"'))
    )
),
freed AS (SELECT job, schedulable_s AS t_s FROM pods WHERE schedulable_s IS NOT NULL)
SELECT job, from_s, greatest(from_s, least(next_s, until_s)) AS to_s, kind AS source, reason, message
FROM turns JOIN owners USING (uid)
WHERE reason IS NOT NULL AND from_s <= until_s
UNION ALL
SELECT c.job, min(c.t_s), least(f.t_s, any_value(c.until_s)), 'Event', reason, arg_max(message, c.t_s)
FROM (
    FROM complaints
    JOIN (FROM owners UNION ALL SELECT uid, job, least(finished_s, end_s()) FROM jobs WHERE replaces_pods(kind, load))
        USING (uid)
    WHERE t_s <= until_s AND reason IN ('FailedCreate', 'FailedResourceClaimCreation')
) c
ASOF LEFT JOIN freed f ON f.job = c.job AND f.t_s >= c.t_s
GROUP BY c.job, reason, f.t_s
UNION ALL
-- So does a gang scheduler, of a job that it does not enqueue. Each message stands until a new one is first heard.
SELECT job, min(t_s), least(w.admitted_s, w.finished_s, end_s(), min(min(t_s)) OVER later), 'Event', c.reason, message
FROM complaints c JOIN owners USING (uid) JOIN workloads w USING (job)
WHERE c.reason = 'Unschedulable' AND t_s < coalesce(w.admitted_s, end_s()) AND NOT contains(message, 'tasks in gang')
GROUP BY job, c.reason, message, w.admitted_s, w.finished_s
WINDOW later AS (PARTITION BY job ORDER BY min(t_s) ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)
UNION ALL
SELECT name, min(sent_s), max(done_s), 'API server', coalesce(status::VARCHAR, 'no answer'), arg_max(message, attempt)
FROM requests
WHERE verb = 'create' AND outcome <> 'ok'
GROUP BY name, status;
