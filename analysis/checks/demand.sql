/*
summary: As some selected job arrives, enough GPUs are wanted. It is a multiple of the capacity, or of `tenant`'s quota.
violation: too few GPUs were wanted at once
role: threshold
reads: [Job, Pod, Node]
limits: [min]
unit: number
higher_is_better: true
options: {tenant: tenant, priority: priority, load: load}
*/
CREATE TABLE samples AS
WITH wanted AS (
    SELECT t_s, sum(sum(step)) OVER (ORDER BY t_s) AS gpus
    FROM (
        SELECT unnest([due_s, finished_s]) AS t_s, unnest([gpus, -gpus]) AS step FROM jobs
        WHERE load IS NOT NULL AND submitted_s IS NOT NULL AND selects('tenant', tenant)
    )
    WHERE t_s IS NOT NULL
    GROUP BY t_s
),
-- As the profile has it, so that a quota that is not in force does not hide the demand.
room AS (
    SELECT coalesce((SELECT nullif(quota, 0) FROM tenants WHERE tenant = check_option('tenant')), sum(gpus)) AS gpus
    FROM nodes
    WHERE selected
)
SELECT job, due_s, w.gpus::BIGINT AS wanted, room.gpus::BIGINT AS room, wanted / nullif(room.gpus, 0) AS multiple
FROM selected_jobs j JOIN wanted w ON w.t_s = j.due_s CROSS JOIN room
WHERE load IS NOT NULL AND submitted_s IS NOT NULL;

CREATE TABLE summary AS SELECT count(*) AS examined, max(multiple) AS measured FROM samples;

FROM samples WHERE (SELECT measured FROM summary) < check_limit() - 1e-9 ORDER BY multiple DESC, job LIMIT 1;
