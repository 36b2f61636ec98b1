-- Before the owner's first job, the borrowers hold their own 16 GPUs and the 8 on loan, and modest at most 10.
SELECT sum(p.gpus) AS held, sum(p.gpus) FILTER (tenant = 'modest') AS by_modest
FROM pods p JOIN jobs USING (job)
WHERE tenant <> 'owner' AND p.bound_s < (SELECT min(due_s) FROM jobs WHERE tenant = 'owner')
HAVING held IS DISTINCT FROM 24 OR by_modest > 10
