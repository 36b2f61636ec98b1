-- Holders with no GPU sample, or a busy one that did not work: on real nodes it needs a `pod` that loads the GPU.
SELECT job, avg(utilization) AS percent
FROM jobs LEFT JOIN gpu_samples USING (job)
WHERE load IN ('idle', 'busy')
GROUP BY job, load
HAVING percent IS NULL OR (load = 'busy' AND percent < 5)
