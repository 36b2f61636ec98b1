/*
summary: Once the last fault is over, jobs start at a high enough share of the rate before the first.
violation: jobs started more slowly after the faults than before
role: threshold
timed: true
from_due: true
reads: [Job, Pod]
limits: [min]
unit: share
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load, within: duration}
needs_faults: true
*/
CREATE TABLE summary AS
WITH windows AS (
    SELECT min(injected_s) AS broken_s,
        -- An empty cluster fills faster than it turns over, so the first half of the time before is left out.
        ((SELECT min(due_s) FROM selected_jobs) + broken_s) / 2 AS warm_s,
        -- The cluster is to cope with a fault that lasts for ever at once.
        max(CASE WHEN for_s IS NULL THEN injected_s ELSE least(restored_s, end_s()) END)
            FILTER (injected_s IS NOT NULL AND component IS DISTINCT FROM 'operator') AS from_s,
        from_s + within_s(10) AS to_s
    FROM faults
),
counts AS (
    SELECT broken_s - warm_s AS before_s, from_s, to_s,
        count_if(started_s >= warm_s AND started_s < broken_s) AS started_before,
        count_if(started_s >= from_s AND started_s < to_s) AS started_after,
        -- The scheduler cannot start more than it is offered.
        count_if(coalesce(started_s, finished_s, to_s) >= from_s AND (started_s < to_s OR due_s < to_s - skew_s()))
            AS offered
    FROM windows CROSS JOIN selected_jobs
    WHERE submitted_s IS NOT NULL
    GROUP BY ALL
)
SELECT any_value(from_s) AS from_s, any_value(to_s) AS to_s, any_value(started_after) AS started,
    any_value(least(started_before / before_s * (to_s - from_s), offered)) AS expected,
    coalesce(any_value(offered), 0) AS examined,
    CASE WHEN any_value(started_before) >= 5 AND expected > 0 THEN least(1, started / expected) END AS measured,
    CASE WHEN any_value(started_before) < 5 THEN 'fewer than 5 jobs started in the time before the first fault'
        WHEN measured < check_limit() AND any_value(to_s) > end_s() THEN 'the run ended before the window did'
        -- They may be the few that fit nowhere.
        WHEN measured < check_limit() AND any_value(offered) < 5
            THEN 'fewer than 5 jobs were there to start in the window'
    END AS doubt
FROM counts;

SELECT from_s, to_s, started, expected FROM summary WHERE measured < check_limit() AND doubt IS NULL;
