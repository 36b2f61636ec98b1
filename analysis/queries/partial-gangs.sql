/*
question: Which gangs held GPUs before all their pods could run?
*/
SELECT job, j.pods, j.started_s IS NULL AS never_whole, min(bound_s) AS first_bound_s,
    sum(p.gpus * (least(j.started_s, p.ended_s, end_s()) - bound_s)) AS held_gpu_s
FROM pods p JOIN jobs j USING (job)
WHERE j.pods > 1 AND bound_s < coalesce(j.started_s, end_s())
GROUP BY ALL
ORDER BY held_gpu_s DESC, job;
