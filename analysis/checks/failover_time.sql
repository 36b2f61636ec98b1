/*
summary: After a fault of the control plane, decisions resume soon enough.
violation: decisions resumed too late
role: threshold
reads: [Job, Pod]
limits: [max, mean, pNN]
unit: duration
options: {fault: fault}
needs_faults: true
*/
CREATE TABLE samples AS
SELECT *, failover_s AS seconds, decided_s IS NULL AS open
FROM failovers
WHERE fault IN (SELECT id FROM _selected_faults);

CREATE TABLE summary AS FROM _durations('samples', 'faults had been followed by no decision');

SELECT * EXCLUDE (seconds, open)
FROM samples
WHERE seconds > _limit() AND (SELECT measured FROM summary) > _limit()
ORDER BY seconds DESC, fault;
