-- Jobs that were left waiting, with no reason that names the resource.
SELECT job, reason
FROM jobs LEFT JOIN workloads USING (job)
WHERE state = 'pending' AND NOT contains(coalesce(reason, ''), 'nvidia.com/gpu')
