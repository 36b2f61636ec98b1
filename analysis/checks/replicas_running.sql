/*
summary: A service has enough Ready replicas, all the time selected. It begins with none, so give a `from`.
violation: too few replicas were running
role: threshold
reads: [Pod, Deployment]
limits: [min]
higher_is_better: true
options: {service: service, phase: phase, from: duration, to: duration}
*/
CREATE TABLE samples AS SELECT service, from_s, to_s, wanted, running, starting, pending FROM selected_replicas;

CREATE VIEW summary AS SELECT count(*) AS examined, min(running) AS measured FROM samples;

FROM samples WHERE running < check_limit() ORDER BY running, from_s, service;
