-- Whatever happened before the window, reduced to the state at its start, as if listed.
-- `_stored_state` is the state with which the first chapter that is read begins.
CREATE TABLE _opening AS
WITH earlier AS (
    SELECT *, 0 AS nth FROM _stored_state
    UNION ALL
    SELECT *, 1 FROM _stored_events WHERE start_s() > 0 AND t_s <= start_s() AND kind <> 'Event'
),
latest AS (SELECT unnest(arg_max(earlier, (nth, t_s, CAST(resource_version AS BIGINT)))) FROM earlier GROUP BY uid)
SELECT start_s()::DOUBLE AS t_s, kind, 'ADDED' AS type, namespace, name, uid, resource_version, true AS listed, object,
    api_group
FROM latest e
WHERE type <> 'DELETED' AND NOT EXISTS (
    FROM _stored_gaps g
    WHERE relisted AND g.kind = e.kind AND coalesce(g.api_group = e.api_group, true) AND g.to_s <= start_s()
        AND g.to_s > e.t_s
)
;
