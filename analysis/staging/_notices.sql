-- The one pass over Events, for those that tell of an eviction or of a pod that could not be made.
CREATE TABLE _notices AS
SELECT t_s, e.reason, e.message, e.involvedObject.uid AS uid,
    -- kube-scheduler 1.37 names a preemptor that is a single pod only in its message.
    coalesce(e.related.uid, nullif(regexp_extract(e.message, '^Preempted by pod (\S+) on node', 1), '')) AS related_uid
FROM (
    SELECT t_s, from_json(object, '{"reason": "VARCHAR", "message": "VARCHAR", "involvedObject": {"uid": "VARCHAR"},
        "related": {"uid": "VARCHAR"}}') AS e
    FROM _capture_events
    WHERE kind = 'Event' AND regexp_matches(object, '"reason": ?"(Preempted|Evict|FailedCreate)"')
);
