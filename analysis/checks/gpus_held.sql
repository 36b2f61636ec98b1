/*
summary: The selected jobs together never hold too many GPUs. A pod counts from its binding until it is told to stop.
violation: too many GPUs were held at once
role: threshold
needs: [quotas]
reads: [Job, Pod]
limits: [max]
unit: gpus
options: {tenant: tenant, priority: priority, load: load}
recorded: true
*/
CREATE TABLE samples AS
SELECT job, pod, t_s, sum(step) OVER (ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING)::BIGINT AS held
FROM (
    SELECT job, pod, unnest([bound_s, stopped_s]) AS t_s, unnest([bound_rv, stopped_rv]) AS rv,
        unnest([gpus, -gpus]) AS step
    FROM pods SEMI JOIN selected_jobs USING (job)
    WHERE gpus > 0 AND bound_rv < coalesce(stopped_rv, bound_rv + 1)
)
WHERE rv IS NOT NULL
QUALIFY step > 0;

CREATE TABLE summary AS SELECT count(*) AS examined, max(held) AS measured FROM samples;

FROM samples WHERE held > check_limit() ORDER BY t_s, held;
