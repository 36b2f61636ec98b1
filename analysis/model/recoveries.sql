/** recoveries: A displaced job's way back, or with no job a failover.
  fault, job: The fault's id, and the job.
  injected_s, recovered_s: When it struck, and when the job ran again.
  recovery_s: The time between; without `recovered_s`, a lower bound.
  detection_s, eviction_s, rescheduling_s: Its three parts.
  stopped_s: When an operator stopped the job, if it had not recovered by then. `recovery_s` ends there.
  failed_s: When the job failed for good without having recovered, unless that was for its time limit.
*/
CREATE TABLE recoveries AS
WITH struck AS (
    SELECT d.fault, d.job, f.injected_s, min(d.stopped_s) AS first_stop_s,
        CASE WHEN count(d.stopped_s) = count(*) THEN max(d.stopped_s) END AS evicted_s,
        CASE WHEN count(d.stopped_s) = count(*) THEN max(d.stopped_rv) END AS evicted_rv,
        min(s.from_s) AS not_ready_s
    FROM displaced d
    JOIN faults f ON f.id = d.fault
    JOIN job_specs j ON j.job = d.job AND replaces_pods(j.kind, j.load) AND j.fails IS NOT TRUE
    LEFT JOIN node_states s ON s.node = d.node AND NOT s.ready AND s.from_s >= f.injected_s
    -- Pods can outlive a job that an operator has deleted, and nobody is to replace those.
    WHERE NOT EXISTS (
        FROM stops x JOIN job_objects o USING (job) WHERE x.job = d.job AND x.t_s >= o.made_s AND x.t_s < f.injected_s
    )
    GROUP BY ALL
),
timed AS (
    SELECT *, least(not_ready_s, first_stop_s) AS detected_s,
        coalesce(
            (SELECT min(w.from_s) FROM job_runs w WHERE w.job = struck.job AND w.from_rv > struck.evicted_rv),
            (SELECT j.finished_s FROM jobs j WHERE j.job = struck.job AND j.state = 'succeeded')
        ) AS recovered_s,
        (SELECT min(t_s) FROM stops s WHERE s.job = struck.job AND t_s >= injected_s) AS halted_s,
        (
            SELECT finished_s FROM jobs j JOIN job_specs USING (job)
            WHERE job = struck.job AND state = 'failed'
                AND (finished_s >= submitted_s + time_limit_s - 1 - skew_s()) IS NOT TRUE
        ) AS lost_s
    FROM struck
)
SELECT fault, job, injected_s, recovered_s, coalesce(recovered_s, halted_s, end_s()) - injected_s AS recovery_s,
    detected_s - injected_s AS detection_s, evicted_s - detected_s AS eviction_s,
    recovered_s - evicted_s AS rescheduling_s, CASE WHEN recovered_s IS NULL THEN halted_s END AS stopped_s,
    CASE WHEN recovered_s IS NULL AND halted_s IS NULL THEN lost_s END AS failed_s
FROM timed
UNION ALL BY NAME
SELECT fault, injected_s, decided_s AS recovered_s, failover_s AS recovery_s FROM failovers;
