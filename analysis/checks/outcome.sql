/*
summary: A high enough share of the jobs end in a given state, by default succeeded.
violation: jobs did not end as expected
role: threshold
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load, state: state}
*/
CREATE TABLE samples AS
SELECT job, tenant, state, state = coalesce(check_option('state'), 'succeeded') AS expected,
    -- It might have gone on to any state. So might a stage that was not yet due, unless every job had finished.
    ended() <> 'settled' AND (state IN ('pending', 'running')
        OR (ended() <> 'finished' AND job IN (SELECT job FROM stages WHERE ready_s IS NULL))) AS open
FROM selected_jobs
WHERE load IS NOT NULL;

CREATE TABLE summary AS
SELECT count(*) AS examined, avg(expected::INT) AS measured,
    avg((expected OR open)::INT) < check_limit() - 1e-9 AS missed,
    CASE WHEN avg((expected AND NOT open)::INT) < check_limit() - 1e-9
        THEN 'it was unfinished when the run was cut off'
    END AS doubt, count_if(open) AS doubted
FROM samples;

SELECT job, tenant, state FROM samples WHERE NOT (expected OR open) AND (SELECT missed FROM summary) ORDER BY job;
