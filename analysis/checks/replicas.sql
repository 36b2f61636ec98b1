/*
summary: A service has exactly so many replicas `wanted`, `running` and `pending`, at the end or all the time selected.
violation: a service had other numbers of replicas
role: threshold
reads: [Pod, Deployment]
options: {service: service, wanted: count, running: count, pending: count, phase: phase, from: duration, to: duration}
*/
CREATE TABLE samples AS
SELECT service, from_s, to_s, wanted, running, pending
FROM selected_replicas
WHERE coalesce(check_option('phase'), check_option('from'), check_option('to')) IS NOT NULL
    -- A run that was stopped has no end that the profile meant.
    OR (to_s = end_s() AND ended() NOT IN ('interrupted', 'aborted'));

CREATE VIEW summary AS
SELECT count(*) AS examined,
    CASE WHEN coalesce(check_option('wanted'), check_option('running'), check_option('pending')) IS NULL
        THEN 'it needs one of `wanted`, `running` and `pending`'
    END AS doubt
FROM samples;

FROM samples
WHERE wanted <> check_option('wanted')::BIGINT OR running <> check_option('running')::BIGINT
    OR pending <> check_option('pending')::BIGINT
ORDER BY from_s, service;
