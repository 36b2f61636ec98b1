/*
summary: Not too many of the selected jobs run at once. A job counts while all the pods that it needs run.
violation: too many jobs ran at once
role: threshold
reads: [Job, Pod]
limits: [max]
options: {tenant: tenant, priority: priority, load: load}
*/
CREATE TABLE samples AS
WITH runs AS (
    SELECT job, started_rv, started_s, stopped_rv, needed
    FROM pods JOIN job_specs USING (job) SEMI JOIN selected_jobs USING (job)
    WHERE started_rv < coalesce(stopped_rv, started_rv + 1)
),
steps AS (
    FROM (SELECT job, needed, started_s, unnest([started_rv, stopped_rv]) AS rv, unnest([1, -1]) AS step FROM runs)
    WHERE rv IS NOT NULL
),
edges AS (
    FROM steps
    QUALIFY sum(step) OVER (PARTITION BY job ORDER BY rv, step ROWS UNBOUNDED PRECEDING) = needed - (step < 0)::INT
)
SELECT job, started_s, sum(step) OVER (ORDER BY rv, step ROWS UNBOUNDED PRECEDING)::BIGINT AS running
FROM edges
QUALIFY step > 0;

CREATE TABLE summary AS SELECT count(*) AS examined, max(running) AS measured FROM samples;

FROM samples WHERE running > check_limit() ORDER BY started_s, running;
