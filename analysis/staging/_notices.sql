-- The one pass over Events, for those that tell of an eviction or of a pod that could not be made.
CREATE TABLE _notices AS
SELECT t_s, e.reason, e.message, e.involvedObject.uid AS uid, e.related.uid AS related_uid
FROM (
    SELECT t_s, from_json(object, '{"reason": "VARCHAR", "message": "VARCHAR", "involvedObject": {"uid": "VARCHAR"},
        "related": {"uid": "VARCHAR"}}') AS e
    FROM _capture_events
    WHERE kind = 'Event' AND regexp_matches(object, '"reason": ?"(Preempted|Evict|FailedCreate)"')
);
