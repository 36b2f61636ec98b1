-- Jobs over quota that were given no reason, or of which not just one started before the quota was raised.
SELECT job, 'it has no reason' AS problem FROM jobs ANTI JOIN wait_reasons USING (job) WHERE load = 'over'
UNION ALL
SELECT min(job), count(*) FILTER (started_s < injected_s) || ' started before the quota was raised'
FROM jobs, faults
WHERE load = 'over'
HAVING count(*) FILTER (started_s < injected_s) <> 1
