/*
summary: Requests get a right answer soon enough after they are due.
violation: an endpoint answered too late
role: threshold
reads: [Probe]
limits: [max, mean, pNN]
unit: duration
options: {probe: probe, phase: phase, from: duration, to: duration}
*/
CREATE TABLE samples AS
SELECT probe, due_s, outcome, latency_s AS seconds, outcome <> 'ok' AS open FROM _selected_probes;

CREATE TABLE summary AS FROM _durations('samples', 'requests had no right answer');

SELECT probe, due_s, outcome, seconds AS latency_s
FROM samples
WHERE seconds > _limit() AND (SELECT measured FROM summary) > _limit()
ORDER BY seconds DESC, due_s;
