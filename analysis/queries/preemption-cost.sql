/*
question: How much work did preemption throw away, by tenant?
*/
WITH victims AS (
    -- A job with a checkpoint goes back whole, as its first pods stop.
    SELECT job, coalesce(
        unsaved_gpu_s(job, stopped_s) / count(*) OVER (PARTITION BY job, stopped_s),
        gpus * greatest(0, deleting_s - started_s)
    ) AS lost_gpu_s
    FROM pods
    WHERE preempted
)
SELECT tenant, count(DISTINCT job) AS jobs, count(*) AS pods, sum(lost_gpu_s) AS lost_gpu_s
FROM victims JOIN jobs USING (job)
GROUP BY tenant
ORDER BY lost_gpu_s DESC, tenant;
