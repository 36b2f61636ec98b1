-- Waiting jobs of which nothing that was said names the GPUs.
SELECT job, arg_max(message, from_s) AS last_words
FROM jobs LEFT JOIN wait_reasons USING (job)
WHERE load = 'waiter'
GROUP BY job
HAVING count(*) FILTER (message ILIKE '%gpu%') = 0
