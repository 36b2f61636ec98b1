/** jobs_at(t): A job that was due and had not finished at the instant `t`.
  job, tenant, priority, gpus: As in `jobs`.
  state: `waiting` or `running`.
  waited_s: How long it had been waiting.
*/
CREATE MACRO jobs_at(t) AS TABLE
SELECT j.job, tenant, priority, gpus, CASE WHEN w.job IS NULL THEN 'running' ELSE 'waiting' END AS state,
    t - w.from_s AS waited_s
FROM jobs j LEFT JOIN waits w ON w.job = j.job AND w.from_s <= t AND coalesce(w.to_s > t, true)
WHERE coalesce(finished_s > t, true) AND (w.job IS NOT NULL OR started_s <= t) AND t <= end_s()
ORDER BY j.job;
