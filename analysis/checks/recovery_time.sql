/*
summary: Jobs that a fault displaced run again soon enough.
violation: work resumed too late
role: threshold
reads: [Job, Pod, Node]
limits: [max, mean, pNN]
unit: duration
options: {tenant: tenant, priority: priority, load: load, fault: fault}
needs_faults: true
*/
CREATE TABLE samples AS
SELECT *, recovery_s AS seconds, recovered_s IS NULL AS open
FROM recoveries
WHERE fault IN (SELECT id FROM _selected_faults) AND CASE
    WHEN job IS NULL THEN coalesce(_option('tenant'), _option('priority'), _option('load')) IS NULL
    ELSE job IN (SELECT job FROM _selected_jobs)
END;

CREATE TABLE summary AS
SELECT *, (
    SELECT format('slowest: {}, {:.1f} s to detect, {:.1f} s to evict, {:.1f} s to reschedule',
        job, detection_s, eviction_s, rescheduling_s)
    FROM samples
    ORDER BY seconds DESC
    LIMIT 1
) AS note
FROM _durations('samples', 'had not recovered');

SELECT * EXCLUDE (seconds, open)
FROM samples
WHERE seconds > _limit() AND (SELECT measured FROM summary) > _limit()
ORDER BY seconds DESC, fault, job;
