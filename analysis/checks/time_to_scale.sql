/*
summary: Soon enough after each step of a service's demand, the replicas that suit it are running.
violation: services took too long to scale
role: threshold
timed: true
reads: [Pod, Deployment]
limits: [max, mean, pNN]
unit: duration
options: {service: service, direction: direction, phase: phase, from: duration}
*/
CREATE TABLE samples AS
SELECT *, scaled_s IS NULL AS open, false AS stopped
FROM scalings
WHERE selects('service', service) AND selects('direction', direction) AND in_phase(t_s)
    AND t_s >= coalesce(check_option('from')::DOUBLE, 0);

CREATE TABLE summary AS FROM durations('samples', 'the step had not been met');

SELECT * EXCLUDE (open, stopped)
FROM samples
WHERE seconds > check_limit() AND (SELECT measured FROM summary) > check_limit()
ORDER BY seconds DESC, service;
