/*
summary: Requests get a right answer soon enough after they are due.
violation: an endpoint answered too late
role: threshold
timed: true
reads: [Probe]
limits: [max, mean, pNN]
unit: duration
options: {probe: probe, phase: phase, from: duration, to: duration}
*/
-- A wait for one of our own connections cannot be what breaks the limit.
CREATE TABLE samples AS
SELECT probe, due_s, outcome, latency_s - CASE WHEN ours THEN held_s ELSE 0 END AS seconds,
    outcome <> 'ok' OR ours AS open,
    false AS stopped
FROM (SELECT *, held_s > 0 AND latency_s > check_limit() AS ours FROM selected_probes);

CREATE TABLE summary AS FROM durations('samples', 'it waited for one of our connections, or had no right answer');

SELECT probe, due_s, outcome, seconds AS latency_s
FROM samples
WHERE seconds > check_limit() AND (SELECT measured FROM summary) > check_limit()
ORDER BY seconds DESC, due_s;
