/*
summary: The capture saw the whole run.
violation: the capture missed part of the run
role: premise
recorded: true
*/
CREATE VIEW summary AS SELECT getvariable('event_count') AS examined;

SELECT kind, from_s, to_s, reason FROM gaps
UNION ALL
SELECT NULL, end_s(), NULL, 'the run was interrupted' WHERE getvariable('ended') = 'interrupted'
UNION ALL
SELECT NULL, end_s(), NULL, 'the run was aborted' WHERE getvariable('ended') = 'aborted'
ORDER BY from_s, kind;
