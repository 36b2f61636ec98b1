-- The events of the window. Formats 1 and 2 stored no API group, and there a kind had only one.
CREATE VIEW _capture_events AS
SELECT * REPLACE (coalesce(api_group, getvariable('implied_groups')[kind], '') AS api_group)
FROM (FROM _opening UNION ALL FROM _stored_events WHERE _within(t_s));
