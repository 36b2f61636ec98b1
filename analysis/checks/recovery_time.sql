/*
summary: Jobs that a fault displaced run again soon enough.
violation: work resumed too late, or never
role: threshold
timed: true
reads: [Job, Pod, Node]
limits: [max, mean, pNN]
unit: duration
options: {tenant: tenant, priority: priority, load: load, fault: fault}
needs_faults: true
*/
CREATE TABLE samples AS
SELECT *, recovery_s AS seconds, recovered_s IS NULL AS open, stopped_s IS NOT NULL AS stopped
FROM recoveries
WHERE fault IN (SELECT id FROM selected_faults) AND CASE
    WHEN job IS NULL THEN coalesce(check_option('tenant'), check_option('priority'), check_option('load')) IS NULL
    ELSE job IN (SELECT job FROM selected_jobs)
END;

-- One that failed for good never recovers, so a statistic that falls on it has no value.
CREATE TABLE endless AS
SELECT statistic(list(CASE WHEN failed_s IS NULL THEN seconds ELSE 'inf' END)) AS statistic_s FROM samples;

CREATE TABLE summary AS
SELECT * REPLACE (CASE WHEN (FROM endless) < 'inf' THEN measured END AS measured), (
    SELECT format('slowest: {}, {:.1f} s to detect, {:.1f} s to evict, {:.1f} s to reschedule',
        job, detection_s, eviction_s, rescheduling_s)
    FROM samples
    ORDER BY seconds DESC
    LIMIT 1
) AS note
FROM durations('samples', 'it had not recovered');

SELECT * EXCLUDE (seconds, open, stopped, stopped_s)
FROM samples
WHERE (seconds > check_limit() OR failed_s IS NOT NULL) AND (FROM endless) > check_limit()
ORDER BY seconds DESC, fault, job;
