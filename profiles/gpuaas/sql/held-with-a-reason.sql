-- Jobs over quota that were given no reason, or that all started before the quota was raised.
SELECT job, 'it has no reason' AS problem FROM jobs ANTI JOIN wait_reasons USING (job) WHERE load = 'over'
UNION ALL
SELECT arg_max(job, started_s), 'it started beyond the quota'
FROM jobs
WHERE load = 'over'
HAVING count(started_s) = count(*) AND max(started_s) < (SELECT min(injected_s) FROM faults)
