-- The jobs in line at the end that nothing but quota could hold back, with each flavor that they could take.
CREATE VIEW _asking AS
WITH flavors AS (
    SELECT name AS flavor, arg_max(object ->> '$.spec.nodeLabels."nvidia.com/gpu.product"', t_s) AS model,
        bool_or(json_exists(object, '$.spec.topologyName')) AS placed
    FROM _capture_events
    WHERE kind = 'ResourceFlavor'
    GROUP BY name
),
queues AS (
    SELECT name AS account, arg_max(strict, rv) AS strict, arg_max(active, rv) AS active,
        coalesce(max(t_s) FILTER (NOT active), 0) AS stopped_s
    FROM _queue_events
    WHERE kind = 'ClusterQueue'
    GROUP BY name
),
-- The order of equals is not ours to know, so any job of the highest priority may be the head of a strict queue.
line AS (
    SELECT job, account AS queue, models, gpus // pods * needed AS gpus, greatest(l.from_s, stopped_s) AS since_s,
        CASE WHEN q.strict THEN count(*) OVER (PARTITION BY account, rank) END AS heads
    FROM _in_line l JOIN _job_specs USING (job) JOIN queues q USING (account)
    WHERE l.to_s IS NULL AND q.active AND load IS NOT NULL
    QUALIFY NOT q.strict OR rank = max(rank) OVER (PARTITION BY account)
)
SELECT dense_rank() OVER (ORDER BY queue, flavor, gpus) AS id, job, since_s, heads, placed, model,
    end_s() AS t_s, 2 ** 62 AS rv, queue, flavor, gpus, gpus AS more
FROM line JOIN (FROM _tree WHERE to_s > end_s() AND offered) USING (queue) JOIN flavors USING (flavor)
WHERE (model IS NULL OR len(models) = 0 OR list_contains(models, model))
    -- A job that is admitted and not whole has nodes assigned to it, and under waitForPodsReady it holds up all others.
    AND NOT ((placed OR timer('pods_ready') IS NOT NULL OR _shared()) AND EXISTS (
        FROM reservations JOIN jobs USING (job) WHERE released_s IS NULL AND state = 'pending'
    ));

CREATE VIEW _asks AS SELECT DISTINCT id, t_s, rv, queue, flavor, gpus, more FROM _asking;

CREATE OR REPLACE VIEW _admissible AS
SELECT job, greatest(
        since_s, (SELECT max(t_s) FROM _usage), (SELECT max(from_s) FROM _tree),
        (SELECT max(from_s) FROM _whole WHERE timer('pods_ready') IS NOT NULL OR _shared())
    ) AS since_s, placed, model
FROM _asking JOIN _against_tree('_asks', 0) USING (id)
WHERE broken IS NULL
QUALIFY heads IS NULL OR count(DISTINCT job) OVER (PARTITION BY queue) = heads;
