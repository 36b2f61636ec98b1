/*
question: How much work did preemption throw away, by tenant?
*/
SELECT tenant, count(DISTINCT job) AS jobs, count(*) AS pods,
    sum(p.gpus * greatest(0, deleting_s - p.started_s)) AS lost_gpu_s
FROM pods p JOIN jobs USING (job)
WHERE preempted
GROUP BY tenant
ORDER BY lost_gpu_s DESC, tenant;
