/** job_goodput: What became of the GPU time that a job held. A job that is planned to run for ever has no row.
  job: Which.
  held_gpu_s: Its pods' GPUs, from their binding to their end.
  good_gpu_s: How much of that ended in finished work: for each pod that succeeded, the planned run time, or with no
    plan the time that it ran. It is 0 for a job that failed or was deleted, and NULL for one that might yet succeed.
*/
CREATE VIEW job_goodput AS
WITH held AS (
    SELECT job, sum(p.gpus * (coalesce(p.ended_s, end_s()) - p.bound_s)) AS held_gpu_s,
        -- A pod that had to do again what another had finished adds nothing.
        least(
            coalesce(sum(p.gpus * coalesce(runtime_s, p.ended_s - p.started_s)) FILTER (succeeded), 0),
            any_value(j.gpus * runtime_s * greatest(1, completions / j.pods)), held_gpu_s
        ) AS done_gpu_s,
        any_value(state) AS state,
        sum(p.gpus) FILTER (succeeded) >= any_value(j.gpus * greatest(1, completions / j.pods)) AS all_succeeded
    FROM pods p JOIN jobs j USING (job) LEFT JOIN (SELECT job, completions FROM job_objects) USING (job)
    WHERE p.gpus > 0 AND p.bound_s < coalesce(p.ended_s, end_s()) AND (load IS NULL OR runtime_s IS NOT NULL)
    GROUP BY job
)
SELECT job, held_gpu_s, CASE
        WHEN state = 'succeeded' OR (state IN ('pending', 'running') AND all_succeeded) THEN done_gpu_s
        WHEN state IN ('failed', 'deleted') OR ended() = 'settled' THEN 0
    END AS good_gpu_s
FROM held;
