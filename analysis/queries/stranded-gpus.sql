/*
question: On which nodes did GPUs stand free while jobs waited?
*/
WITH demand AS (
    -- The seconds so far in which any job waited.
    SELECT t_s, depth > 0 AS wanted,
        coalesce(sum((depth > 0)::INT * length_s) OVER (ORDER BY t_s ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW), 0)
            AS so_far
    FROM (
        SELECT t_s, sum(sum(step)) OVER w AS depth, lead(t_s, 1, t_s) OVER w - t_s AS length_s
        FROM (SELECT unnest([from_s, to_s]) AS t_s, unnest([gpus, -gpus]) AS step FROM queue_depth UNION ALL SELECT 0,
            0)
        GROUP BY t_s
        WINDOW w AS (ORDER BY t_s)
    )
),
steps AS (
    SELECT node, unnest([from_s, coalesce(to_s, end_s())]) AS t_s, unnest([gpus, -gpus]) AS step
    FROM node_states
    WHERE ready AND schedulable
    UNION ALL
    SELECT node, unnest([bound_s, coalesce(ended_s, end_s())]), unnest([-gpus, gpus]) FROM pods
        WHERE bound_s IS NOT NULL
),
levels AS (
    SELECT node, greatest(0, sum(sum(step)) OVER w) AS free,
        lead(any_value(waited_s)) OVER w - any_value(waited_s) AS seconds
    FROM (SELECT s.*, so_far + wanted::INT * (s.t_s - d.t_s) AS waited_s
        FROM steps s ASOF JOIN demand d ON d.t_s <= s.t_s)
    GROUP BY node, t_s
    WINDOW w AS (PARTITION BY node ORDER BY t_s)
)
SELECT node, gpus, sum(free * seconds) AS stranded_gpu_s, stranded_gpu_s / sum(seconds) AS mean_free_gpus
FROM levels JOIN nodes USING (node)
WHERE selected
GROUP BY node, gpus
HAVING stranded_gpu_s > 0
ORDER BY stranded_gpu_s DESC, node;
