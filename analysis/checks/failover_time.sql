/*
summary: After a fault of the control plane, decisions resume soon enough.
violation: decisions resumed too late
role: threshold
timed: true
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: duration
options: {fault: fault}
needs_faults: true
*/
CREATE TABLE samples AS
SELECT *, failover_s AS seconds, decided_s IS NULL AS open, false AS stopped
FROM failovers
WHERE fault IN (SELECT id FROM selected_faults);

CREATE TABLE summary AS FROM durations('samples', 'no decision had followed it');

SELECT * EXCLUDE (seconds, open, stopped)
FROM samples
WHERE seconds > check_limit() AND (SELECT measured FROM summary) > check_limit()
ORDER BY seconds DESC, fault;
