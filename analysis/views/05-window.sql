-- What was stored, cut to the window. Whatever happened before it is reduced to the state at its start, as if listed.
-- `_stored_state` is the state with which the first chapter that is read begins.

CREATE TABLE _opening AS
WITH earlier AS (
    SELECT *, 0 AS nth FROM _stored_state
    UNION ALL
    SELECT *, 1 FROM _stored_events WHERE getvariable('start_s') > 0 AND t_s <= getvariable('start_s')
        AND kind <> 'Event'
),
relists AS (SELECT kind, max(to_s) AS to_s FROM _stored_gaps WHERE relisted AND to_s <= getvariable('start_s')
    GROUP BY kind)
SELECT getvariable('start_s')::DOUBLE AS t_s, kind, 'ADDED' AS type, namespace, name, uid, resource_version,
    true AS listed, object
FROM (SELECT unnest(arg_max(earlier, (nth, t_s, CAST(resource_version AS BIGINT)))) FROM earlier GROUP BY uid) e
LEFT JOIN relists r USING (kind)
WHERE e.type <> 'DELETED' AND e.t_s >= coalesce(r.to_s, 0);

CREATE MACRO _within(t_s) AS
    NOT getvariable('recording') OR ((t_s > getvariable('start_s') OR getvariable('start_s') = 0)
        AND t_s <= getvariable('end_s'));

CREATE VIEW _capture_events AS FROM _opening UNION ALL FROM _stored_events WHERE _within(t_s);

CREATE VIEW _capture_gaps AS
FROM _stored_gaps WHERE to_s > getvariable('start_s') OR getvariable('start_s') = 0;
