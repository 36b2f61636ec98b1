/*
question: Which jobs held GPUs and hardly used them?
parameters: {below: 10.0}
*/
-- A GPU with no process of the job's may not be known to be its, so work is set against all that the job held.
WITH sampled AS (
    SELECT *, lead(t_s, 1, t_s) OVER (PARTITION BY node, gpu_uuid ORDER BY t_s) - t_s AS seconds
    FROM (
        FROM gpu_samples
        WHERE parent_uuid IS NULL AND utilization IS NOT NULL
        QUALIFY rank() OVER (PARTITION BY node ORDER BY list_position(['nvml', 'dcgm', 'simulated'], source)) = 1
    )
),
covered AS (SELECT node, min(t_s) AS from_s, max(t_s) AS to_s, any_value(source) AS source FROM sampled GROUP BY node),
held AS (
    SELECT job, any_value(source) AS source,
        sum(gpus * greatest(0, least(ended_s, to_s) - greatest(started_s, from_s))) AS held_gpu_s
    FROM pods JOIN covered USING (node)
    WHERE started_s IS NOT NULL
    GROUP BY job
),
used AS (SELECT job, sum(seconds * utilization) AS work FROM sampled GROUP BY job)
SELECT job, tenant, gpus, held_gpu_s, coalesce(work, 0) / held_gpu_s AS mean_percent, source
FROM held JOIN jobs USING (job) LEFT JOIN used USING (job)
WHERE held_gpu_s >= 5 * gpus AND gpus > 0 AND mean_percent < getvariable('below')
ORDER BY held_gpu_s DESC, job;
