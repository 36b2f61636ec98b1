/** accelerators: A sort of GPU, or of part of one, and how it was used.
  resource: An extended resource, `shares of a GPU`, or `partition` and a MIG profile. Shares are counted in GPUs.
  offered: The most that the nodes offered at once. Parts are made as they are needed, so they have none.
  most_held: The most that pods held at once.
  held_s: What they held, times the seconds for which they did.
  jobs, wait_p50_s, wait_max_s: The jobs that asked for it, and how long they first waited.
*/
CREATE VIEW accelerators AS
WITH asked AS (SELECT * FROM _node_demands WHERE regexp_matches(resource, getvariable('gpu_sorts'))),
holdings AS (
    SELECT job, resource, quantity, bound_s AS from_s, ended_s AS to_s FROM pods JOIN asked USING (shape)
    WHERE bound_s IS NOT NULL
    UNION ALL
    SELECT job, coalesce('partition ' || partition, 'shares of a GPU'),
        CASE WHEN partition IS NULL THEN max(quantity / capacity) ELSE 1 END, from_s, to_s
    FROM gpu_parts
    WHERE NOT whole AND quantity > 0
    GROUP BY job, node, gpu, partition, from_rv, from_s, to_s
),
levels AS (
    SELECT resource, offer, sum(sum(step)) OVER (PARTITION BY resource, offer ORDER BY t_s) AS level
    FROM (
        SELECT resource, offer, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step
        FROM (
            SELECT resource, false AS offer, quantity, from_s, to_s FROM holdings
            UNION ALL
            SELECT resource, true, quantity, from_s, to_s FROM node_offers
            WHERE regexp_matches(resource, getvariable('gpu_sorts'))
        )
    )
    WHERE t_s IS NOT NULL
    GROUP BY resource, offer, t_s
),
users AS (
    SELECT job, resource FROM pod_sets JOIN asked USING (shape)
    UNION
    SELECT job, resource FROM holdings
    UNION
    SELECT job, coalesce('partition ' || partition, 'shares of a GPU') FROM job_specs
    WHERE gpu_share IS NOT NULL OR partition IS NOT NULL
)
SELECT resource, offered, coalesce(most_held, 0) AS most_held, coalesce(held_s, 0) AS held_s, coalesce(jobs, 0) AS jobs,
    wait_p50_s, wait_max_s
FROM (
    SELECT resource, max(level) FILTER (offer)::BIGINT AS offered, round(max(level) FILTER (NOT offer), 2) AS most_held
    FROM levels
    GROUP BY resource
)
FULL JOIN (
    SELECT resource, count(*) AS jobs, quantile_disc(wait_s, 0.5) AS wait_p50_s, max(wait_s) AS wait_max_s
    FROM users SEMI JOIN selected_jobs USING (job) LEFT JOIN (FROM waits WHERE first) USING (job)
    GROUP BY resource
) USING (resource)
LEFT JOIN (
    SELECT resource, sum(quantity * (coalesce(to_s, end_s()) - from_s)) AS held_s FROM holdings GROUP BY resource
) USING (resource)
WHERE offered > 0 OR jobs > 0
ORDER BY resource;
