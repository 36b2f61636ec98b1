/*
summary: No job goes without running for too long at a stretch, be it before its start or after a preemption.
violation: jobs went too long without running
role: threshold
timed: true
from_due: true
needs: [preemption, priorities]
reads: [Job, Pod]
limits: [max]
unit: duration
options: {tenant: tenant, priority: priority, load: load, phase: phase}
recorded: true
rows_stand_alone: true
*/
CREATE TABLE samples AS
SELECT job, tenant, priority, gpus, from_s, to_s, wait_s AS seconds,
    -- A recording answers only for its own time, and a cluster always has someone waiting.
    to_s IS NULL AND (finished_s IS NULL OR first) AND NOT is_recording() AS open, stopped
FROM selected_waits;

CREATE TABLE summary AS FROM durations('samples', 'it was still waiting, or ended without having run');

WITH starts AS (
    SELECT t_s, CAST(sum(n) OVER (ORDER BY t_s) AS BIGINT) AS so_far
    FROM (SELECT started_s AS t_s, count(*) AS n FROM jobs WHERE started_s IS NOT NULL GROUP BY ALL)
)
SELECT job, tenant, priority, gpus, from_s, to_s, seconds AS wait_s,
    coalesce(b.so_far, 0) - coalesce(a.so_far, 0) AS started_meanwhile
FROM (SELECT *, coalesce(to_s, from_s + seconds) AS until_s FROM samples WHERE seconds > check_limit()) s
ASOF LEFT JOIN starts a ON a.t_s <= s.from_s
ASOF LEFT JOIN starts b ON b.t_s < s.until_s
ORDER BY seconds DESC, job;
