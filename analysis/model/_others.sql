-- The jobs that are in no plan. One that declares no pod sets is as large as it was seen to be.
CREATE TABLE _others AS
WITH by_objects AS (
    SELECT job, any_value(namespace) AS namespace, any_value(root_uid) AS root_uid, any_value(root_kind) AS kind,
        min(born_s) AS at_s, max(_at(o.status.startTime)) FILTER (listed AND kind = 'Pod') AS running_s
    FROM _members
    GROUP BY job
),
peaks AS (
    SELECT job, max(pods)::BIGINT AS pods, max(gpus)::BIGINT AS gpus
    FROM (
        SELECT job, sum(sign) OVER w AS pods, sum(sign * size) OVER w AS gpus
        FROM (
            SELECT job, gpus AS size, unnest([created_rv, stopped_rv]) AS rv, unnest([1, -1]) AS sign
            FROM pods
            WHERE contains(job, '/')
        )
        WHERE rv IS NOT NULL
        WINDOW w AS (PARTITION BY job ORDER BY rv, sign DESC ROWS UNBOUNDED PRECEDING)
    )
    GROUP BY job
)
FROM by_objects LEFT JOIN peaks USING (job) LEFT JOIN _service_jobs USING (job);
