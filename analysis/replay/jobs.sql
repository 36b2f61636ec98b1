-- Each job that held or wanted GPUs, or room in a queue, in the window:
-- first those that were running, then the others as they came.
-- `ran_s` is how long it ran since it last lost a pod, from the window's start at the earliest, if it was seen to end.
WITH runs AS (
    SELECT job, max(from_s) AS from_s, arg_max_null(to_s, from_s) AS to_s, min(from_s) <= start_s() AS was_running,
        min(from_s) AS first_s
    FROM job_runs
    WHERE coalesce(to_s > start_s(), true)
    GROUP BY job
),
by_pods AS (
    SELECT job, max(ended_s) AS ended_s,
        list_sort(list(DISTINCT node) FILTER (bound_s <= start_s() AND coalesce(ended_s > start_s(), true))) AS was_on,
        list_sort(list(DISTINCT node) FILTER (first_run AND (gpus > 0 OR NOT with_gpus))) AS went_to
    FROM (
        SELECT *, bool_or(gpus > 0) OVER (PARTITION BY job) AS with_gpus,
            bound_s <= min(coalesce(stopped_s, 'inf')) FILTER (node IS NOT NULL) OVER (PARTITION BY job) AS first_run
        FROM pods
    )
    GROUP BY job
),
losses AS (
    SELECT job, max(stopped_s) AS lost_s FROM pods JOIN runs USING (job)
    WHERE NOT succeeded AND stopped_s <= from_s
    GROUP BY job
),
-- Its pods may have run in waves.
earlier AS (
    SELECT job, sum(w.to_s - w.from_s) AS before_s FROM job_runs w JOIN runs r USING (job) LEFT JOIN losses USING (job)
    WHERE w.from_s < r.from_s AND w.from_s >= coalesce(lost_s, w.from_s) AND w.to_s > start_s()
    GROUP BY job
),
asked AS (SELECT job, min(from_s) AS from_s FROM waits GROUP BY job),
classes AS (
    SELECT name, arg_max(object ->> '$.preemptionPolicy', t_s) AS policy,
        arg_max(object ->> '$.value', t_s)::BIGINT AS value
    FROM _capture_events
    WHERE kind = 'PriorityClass'
    GROUP BY name
)
SELECT job, j.tenant, j.priority, coalesce(nullif(s.rank, 0), c.value, 0) AS rank,
    c.policy IS DISTINCT FROM 'Never' AS preempts, j.pods, j.gpus, s.needed,
    coalesce(a.from_s, j.due_s) AS due_s, coalesce(r.was_running, false) AS was_running, p.was_on,
    p.went_to, r.job IS NOT NULL AS ran, r.first_s - greatest(start_s(), coalesce(a.from_s, j.due_s)) AS waited_s,
    CASE WHEN finished_s IS NOT NULL AND r.job IS NOT NULL
        THEN greatest(0, least(r.to_s, p.ended_s, finished_s) - r.from_s) + coalesce(before_s, 0) END
        AS ran_s,
    count(*) OVER (PARTITION BY split_part(job, '/', 2)) = 1 AS alone
FROM jobs j JOIN job_specs s USING (job)
LEFT JOIN runs r USING (job) LEFT JOIN by_pods p USING (job) LEFT JOIN asked a USING (job)
LEFT JOIN earlier USING (job) LEFT JOIN classes c ON c.name = j.priority
-- One that was suspended all along asked for nothing.
WHERE (r.job IS NOT NULL OR a.job IS NOT NULL) AND coalesce(a.from_s, j.due_s) <= getvariable('until_s')
    AND (job IN (SELECT job FROM selected_jobs) OR (job IN (SELECT job FROM workloads) AND NOT accelerated
        AND coalesce(finished_s > start_s(), true)))
ORDER BY was_running DESC, due_s, job;
