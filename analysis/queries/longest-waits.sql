/*
question: Which jobs waited longest, and why?
parameters: {top: 20}
*/
WITH longest AS (FROM waits JOIN jobs USING (job) WHERE gpus > 0 ORDER BY wait_s DESC, job LIMIT getvariable('top'))
SELECT w.job, tenant, priority, gpus, w.from_s, wait_s, w.to_s IS NULL AS unended,
    arg_max(r.message, least(r.to_s, w.from_s + wait_s) - greatest(r.from_s, w.from_s)) AS main_reason
FROM longest w LEFT JOIN wait_reasons r ON r.job = w.job AND r.from_s <= w.from_s + wait_s AND r.to_s >= w.from_s
GROUP BY ALL
ORDER BY wait_s DESC, w.job;
