/** classes: A workload class over the whole run.
  class: Its name, which is its jobs' `tenant`.
  jobs, succeeded: Its jobs, and those that succeeded.
  wait_p95_s, wait_max_s: Their first waits. One that has not ended counts as long as it is so far.
  deadline_hit_ratio: The share of deadlines met, of those that can be told.
  peak_gpus, gpu_seconds: What its jobs and services held at most, and in all.
  cost, budget: That time at its price, and what it may be.
*/
CREATE VIEW classes AS
WITH asked AS (
    SELECT tenant AS class, count(*) AS jobs, count_if(state = 'succeeded')::BIGINT AS succeeded,
        quantile_disc(wait_s, 0.95) AS wait_p95_s, max(wait_s) AS wait_max_s, avg(met::INT) AS deadline_hit_ratio
    FROM jobs LEFT JOIN (FROM waits WHERE first) USING (job) LEFT JOIN (SELECT job, met FROM deadlines) USING (job)
    WHERE load IS NOT NULL
    GROUP BY ALL
),
held AS (SELECT tenant AS class, max(gpus) AS peak, sum(gpus * (to_s - from_s)) AS seconds FROM allocation GROUP BY ALL)
SELECT class, coalesce(jobs, 0) AS jobs, coalesce(succeeded, 0) AS succeeded, wait_p95_s, wait_max_s,
    deadline_hit_ratio, coalesce(peak, 0) AS peak_gpus, coalesce(seconds, 0) AS gpu_seconds,
    gpu_seconds * price AS cost, budget
FROM _classes LEFT JOIN asked USING (class) LEFT JOIN held USING (class)
ORDER BY class;
