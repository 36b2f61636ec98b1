/** selected_waits: A wait of one of `selected_jobs` that began in the selected phase. One that began in calm and ran
    into a fault says nothing of calm times, unless it was over the limit already.
  job, tenant, priority, gpus, finished_s: As in `jobs`.
  first, from_s, to_s, wait_s: As in `waits`.
  stopped: An operator deleted the job.
*/
CREATE VIEW selected_waits AS
SELECT * EXCLUDE (calm_for_s) REPLACE (least(wait_s, calm_for_s) AS wait_s)
FROM (
    SELECT job, tenant, priority, gpus, finished_s, first, w.from_s, w.to_s, wait_s,
        state = 'deleted' AND job IN (SELECT job FROM stops) AS stopped,
        CASE WHEN check_option('phase') IN ('before', 'after') THEN
            (SELECT min(f.injected_s) FROM faults f WHERE f.injected_s > w.from_s) - w.from_s
        END AS calm_for_s
    FROM selected_jobs JOIN waits w USING (job)
    WHERE in_phase(w.from_s)
)
WHERE calm_for_s IS NULL OR wait_s <= calm_for_s OR calm_for_s > check_limit();
