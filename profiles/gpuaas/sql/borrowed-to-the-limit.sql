-- Before the owner came, the borrowers did not hold three quarters of the GPUs, or modest held more than it may.
SELECT sum(p.gpus) AS held, sum(p.gpus) FILTER (tenant = 'modest') AS by_modest
FROM pods p JOIN jobs USING (job)
WHERE tenant IN ('modest', 'eager') AND p.bound_s < (SELECT min(due_s) FROM jobs WHERE tenant = 'owner')
HAVING held IS DISTINCT FROM (SELECT sum(gpus) * 24 / 32 FROM nodes WHERE selected) OR by_modest > held * 10 / 24
