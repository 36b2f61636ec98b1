/*
question: Between being due and running, which step takes the time?
*/
WITH bound AS (SELECT job, min(bound_s) AS bound_s FROM pods GROUP BY job),
steps AS (
    SELECT unnest(['1 submitting', '2 admission', '3 binding', '4 starting']) AS step,
        unnest([submitted_s - due_s, admitted_s - submitted_s, bound_s - admitted_s, started_s - bound_s]) AS seconds
    FROM jobs JOIN bound USING (job)
    WHERE started_s > start_s() AND gpus > 0
)
SELECT step, count(seconds) AS jobs, avg(seconds) AS mean_s, quantile_disc(seconds, 0.95) AS p95_s,
    max(seconds) AS max_s
FROM steps
GROUP BY step
ORDER BY step;
