/*
summary: Few requests get a wrong answer, or none in time.
violation: too many requests failed
role: threshold
reads: [Probe]
limits: [max]
unit: share
options: {probe: probe, phase: phase, from: duration, to: duration}
*/
CREATE TABLE samples AS
SELECT probe, due_s, outcome, message, outcome NOT IN ('ok', 'unfinished') AS failed,
    -- One that never got one of our own connections says nothing of the endpoint.
    outcome = 'unfinished' OR (outcome = 'timeout' AND sent_s IS NULL) AS open
FROM selected_probes;

CREATE TABLE summary AS
SELECT count(*) AS examined, avg(failed::INT) AS measured,
    avg((failed AND NOT open)::INT) > check_limit() + 1e-9 AS missed,
    CASE WHEN avg((failed OR open)::INT) > check_limit() + 1e-9
        THEN 'it was cut off by the end of the run, or never got a connection'
    END AS doubt, count_if(open) AS doubted
FROM samples;

SELECT * EXCLUDE (failed, open) FROM samples WHERE failed AND (SELECT missed FROM summary) ORDER BY due_s, probe;
