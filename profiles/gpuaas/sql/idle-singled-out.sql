-- The idle job's samples do not show it idle.
SELECT job, avg(utilization) AS percent FROM gpu_samples WHERE job = 'idle-0' GROUP BY job HAVING percent >= 5
