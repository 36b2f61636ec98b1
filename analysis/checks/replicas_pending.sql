/*
summary: Few of a service's replicas are without a node for longer than `within` (2s).
violation: too many replicas were left without a node
role: threshold
reads: [Pod, Deployment]
limits: [max]
options: {service: service, within: duration, phase: phase, from: duration, to: duration}
*/
SET VARIABLE within_s = coalesce(CAST(_option('within') AS DOUBLE), 2);

-- Every new replica is pending for a moment. What counts is the fewest over each stretch of that length.
CREATE TABLE samples AS
SELECT service, from_s, from_s + getvariable('within_s') AS to_s, pending
FROM (
    SELECT service, from_s, min(pending) OVER (
        PARTITION BY service ORDER BY from_s RANGE BETWEEN CURRENT ROW AND getvariable('within_s') FOLLOWING
    ) AS pending, to_s AS until_s
    FROM replicas
    WHERE _selects('service', service)
)
WHERE from_s + getvariable('within_s') <= end_s() AND _in_time(from_s, until_s);

CREATE VIEW summary AS SELECT count(*) AS examined, max(pending) AS measured FROM samples;

FROM samples WHERE pending > _limit() ORDER BY pending DESC, from_s, service;
