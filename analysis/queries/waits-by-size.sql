/*
question: Do large jobs wait longer than small ones?
*/
SELECT gpus, count(*) AS jobs, count(*) FILTER (to_s IS NULL) AS never_started, quantile_disc(wait_s, 0.5) AS p50_s,
    quantile_disc(wait_s, 0.95) AS p95_s, max(wait_s) AS max_s
FROM waits JOIN jobs USING (job)
WHERE first AND gpus > 0
GROUP BY gpus
ORDER BY gpus;
