-- Jobs that were left waiting, with no reason that names the GPUs.
SELECT job, arg_max(message, from_s) AS last_words
FROM jobs LEFT JOIN wait_reasons USING (job)
WHERE load = 'too-large'
GROUP BY job
HAVING count(*) FILTER (message ILIKE '%gpu%') = 0
