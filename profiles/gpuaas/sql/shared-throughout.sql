-- The tenants took the GPUs in turns and did not share them: on average, one was ahead by over 60% of all in use.
WITH contest AS (
    SELECT max(from_s) AS from_s, min(to_s) AS to_s
    FROM (SELECT min(due_s) AS from_s, max(coalesce(started_s, end_s())) AS to_s FROM jobs GROUP BY tenant)
),
instants AS (
    SELECT abs(sum(CASE tenant WHEN 'early' THEN p.gpus ELSE -p.gpus END)) AS ahead, sum(p.gpus) AS held
    FROM (SELECT from_s + (to_s - from_s) * step / 200 AS t_s FROM contest, range(200) steps(step))
    JOIN pods p ON p.bound_s <= t_s AND t_s < coalesce(p.ended_s, end_s())
    JOIN jobs USING (job)
    GROUP BY t_s
)
SELECT sum(ahead) / sum(held) AS ahead_by FROM instants HAVING ahead_by > 0.6
