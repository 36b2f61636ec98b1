/*
summary: Few of a service's replicas are without a node for longer than `within` (2s).
violation: too many replicas were left without a node
role: threshold
timed: true
reads: [Pod, Deployment]
limits: [max]
options: {service: service, within: duration, phase: phase, from: duration, to: duration}
*/
-- The selected time, in unbroken stretches.
CREATE TABLE spans AS
WITH parts AS (SELECT *, from_s IS DISTINCT FROM lag(to_s) OVER (ORDER BY from_s) AS begins FROM selected_phases)
SELECT greatest(min(from_s), check_option('from')::DOUBLE) AS from_s,
    least(max(to_s), check_option('to')::DOUBLE) AS to_s
FROM (SELECT *, sum(begins::INT) OVER (ORDER BY from_s) AS span FROM parts)
GROUP BY span;

-- Every new replica is pending for a moment. What counts is those at a stretch's start, less all placed during it.
CREATE TABLE samples AS
WITH changes AS (
    SELECT service, from_s, to_s, pending,
        greatest(0, lag(pending, 1, 0) OVER (PARTITION BY service ORDER BY from_s) - pending) AS fewer
    FROM replicas
    WHERE selects('service', service)
),
levels AS (SELECT *, sum(fewer) OVER (PARTITION BY service ORDER BY from_s) AS placed FROM changes),
stretches AS (
    SELECT service, greatest(l.from_s, s.from_s) AS begins_s, begins_s + within_s(2) AS ends_s, pending, placed
    FROM levels l JOIN spans s ON l.to_s > s.from_s
    WHERE ends_s <= s.to_s
)
SELECT s.service, begins_s AS from_s, ends_s AS to_s, greatest(0, s.pending - l.placed + s.placed)::BIGINT AS pending
FROM stretches s ASOF JOIN levels l ON l.service = s.service AND l.from_s <= s.ends_s;

CREATE VIEW summary AS SELECT count(*) AS examined, max(pending) AS measured FROM samples;

FROM samples WHERE pending > check_limit() ORDER BY pending DESC, from_s, service;
