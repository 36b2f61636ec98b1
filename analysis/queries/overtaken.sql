/*
question: Which jobs were passed most often by jobs that came later?
parameters: {top: 20}
*/
WITH longest AS (FROM waits JOIN jobs USING (job) WHERE first ORDER BY wait_s DESC, job LIMIT 10 * getvariable('top'))
SELECT w.job, w.tenant, w.priority, w.gpus, wait_s, count(*) AS passed_by, avg(j.gpus) AS their_mean_gpus
FROM longest w JOIN jobs j ON j.due_s > w.from_s AND j.started_s < w.from_s + wait_s AND j.gpus > 0 AND j.job <> w.job
GROUP BY ALL
ORDER BY passed_by DESC, w.job
LIMIT getvariable('top');
