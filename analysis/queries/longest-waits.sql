/*
question: Which jobs waited longest, and what did the scheduler say?
parameters: {top: 20}
*/
WITH longest AS (FROM waits JOIN jobs USING (job) WHERE gpus > 0 ORDER BY wait_s DESC, job LIMIT getvariable('top')),
-- Words that differ only in numbers and names are one reason.
reasons AS (
    SELECT w.job, w.from_s, arg_max(coalesce(message, reason), r.from_s) AS words,
        sum(least(r.to_s, w.from_s + wait_s) - greatest(r.from_s, w.from_s)) AS seconds
    FROM longest w JOIN wait_reasons r ON r.job = w.job AND r.from_s <= w.from_s + wait_s AND r.to_s >= w.from_s
    GROUP BY w.job, w.from_s, regexp_replace(coalesce(message, reason), '[0-9]+|"[^"]*"', '', 'g')
)
SELECT job, tenant, priority, gpus, from_s, wait_s, to_s IS NULL AS unended, arg_max(words, seconds) AS main_reason,
    CASE WHEN main_reason IS NOT NULL THEN least(wait_s, max(seconds)) END AS reason_s
FROM longest LEFT JOIN reasons USING (job, from_s)
GROUP BY job, tenant, priority, gpus, from_s, wait_s, to_s
ORDER BY wait_s DESC, job;
