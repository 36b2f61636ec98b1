/*
summary: The capture saw the whole run.
violation: the capture missed part of the run
role: premise
recorded: true
*/
CREATE VIEW summary AS SELECT events AS examined FROM runs;

SELECT kind, from_s, to_s, reason, CASE WHEN lossless
    THEN 'the next list brought all that its watch had missed' END AS excused
FROM gaps
UNION ALL
SELECT NULL, end_s(), NULL, 'the run was ' || ended(), NULL WHERE ended() IN ('interrupted', 'aborted')
ORDER BY from_s, kind;
