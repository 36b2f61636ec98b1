/** tenant_usage: A tenant over the whole run.
  tenant: Who.
  jobs, started, preemptions: Its jobs, those that started, and how often they were preempted.
  gpu_hours, peak_gpus: What it held in all, and at most.
  wait_p50_s, wait_p95_s, wait_max_s: Its jobs' first waits. One that has not ended counts as long as it is so far.
  goodput_hours, goodput: The GPU-hours that ended in finished work, and their share of those that are accounted for
    in `job_goodput`.
*/
CREATE VIEW tenant_usage AS
WITH asked AS (
    SELECT coalesce(tenant, '(others)') AS tenant, count(*) AS jobs, count(started_s) AS started,
        sum(preemptions)::BIGINT AS preemptions, quantile_disc(wait_s, 0.5) AS wait_p50_s,
        quantile_disc(wait_s, 0.95) AS wait_p95_s, max(wait_s) AS wait_max_s
    FROM jobs LEFT JOIN (FROM waits WHERE first) USING (job)
    WHERE gpus > 0 OR load IS NOT NULL
    GROUP BY ALL
),
held AS (SELECT tenant, sum(gpus * (to_s - from_s)) / 3600 AS hours, max(gpus) AS peak FROM allocation GROUP BY tenant),
good AS (
    SELECT coalesce(tenant, '(others)') AS tenant, sum(good_gpu_s) / 3600 AS goodput_hours,
        sum(good_gpu_s) / sum(held_gpu_s) AS goodput
    FROM job_goodput JOIN jobs USING (job)
    WHERE good_gpu_s IS NOT NULL
    GROUP BY ALL
)
SELECT tenant, jobs, started, preemptions, coalesce(hours, 0) AS gpu_hours, coalesce(peak, 0) AS peak_gpus, wait_p50_s,
    wait_p95_s, wait_max_s, coalesce(goodput_hours, 0) AS goodput_hours, goodput
FROM asked LEFT JOIN held USING (tenant) LEFT JOIN good USING (tenant)
ORDER BY tenant;
