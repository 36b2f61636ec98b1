/** job_runs: A stretch in which all the pods that a job needs ran. One that has succeeded still counts.
  job, from_s, to_s, from_rv: Which, and when. `to_s` is NULL if it lasted to the end.
*/
CREATE TABLE job_runs AS
WITH steps AS (
    SELECT job, gpus, started_rv AS rv, started_s AS t_s, 1 AS step, 1 AS counted FROM pods
    WHERE started_rv <= coalesce(stopped_rv, started_rv)
    UNION ALL
    SELECT job, gpus, stopped_rv, stopped_s, -1, succeeded::INT - 1 FROM pods WHERE started_rv <= stopped_rv
),
levels AS (
    SELECT job, rv, t_s, step, sum(counted) OVER w >= needed
        -- Someone else's job may go in steps, or have a head with no GPU. It runs only while a pod with GPUs does.
        AND (load IS NOT NULL OR sum(CASE WHEN p.gpus > 0 OR s.gpus = 0 THEN step ELSE 0 END) OVER w > 0) AS whole
    FROM steps p JOIN job_specs s USING (job)
    WINDOW w AS (PARTITION BY job ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING)
),
edges AS (FROM levels QUALIFY whole <> lag(whole, 1, false) OVER (PARTITION BY job ORDER BY rv, step DESC))
SELECT job, t_s AS from_s, lead(t_s) OVER (PARTITION BY job ORDER BY rv, step DESC) AS to_s, rv AS from_rv
FROM edges
QUALIFY whole;
