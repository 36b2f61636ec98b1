/*
summary: Soon enough after each step of a service's demand, the replicas that suit it are running.
violation: services took too long to scale
role: threshold
reads: [Pod, Deployment]
limits: [max, mean, pNN]
unit: duration
options: {service: service, direction: direction, phase: phase, from: duration}
*/
CREATE TABLE samples AS
SELECT *, scaled_s IS NULL AS open
FROM scalings
WHERE _selects('service', service) AND _selects('direction', direction) AND _in_phase(t_s)
    AND t_s >= coalesce(_option('from')::DOUBLE, 0);

CREATE TABLE summary AS FROM _durations('samples', 'steps had not been met');

SELECT * EXCLUDE (open)
FROM samples
WHERE seconds > _limit() AND (SELECT measured FROM summary) > _limit()
ORDER BY seconds DESC, service;
