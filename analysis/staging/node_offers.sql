/** node_offers: How much of a resource a node offers, over a stretch of time.
  node, resource: Which. GPUs count whether a device plugin or a ResourceSlice offers them.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  quantity: What is allocatable: cores, bytes or a number.
  tainted: The GPUs that it has beyond those, which DRA keeps from new claims by a taint.
*/
CREATE TABLE node_offers AS
WITH changes AS (
    SELECT node, t_s, rv, CASE WHEN NOT gone THEN allocatable END AS offer FROM _node_events
    QUALIFY hash(offer) IS DISTINCT FROM lag(hash(offer)) OVER (PARTITION BY node ORDER BY rv, t_s)
),
steps AS (
    SELECT node, resource, t_s, quantity - lag(quantity, 1, 0) OVER (PARTITION BY node, resource ORDER BY rv) AS plain,
        0 AS sliced, 0 AS tainted
    FROM (
        SELECT *, coalesce(_quantity(offer[resource]), 0) AS quantity
        FROM changes JOIN (SELECT DISTINCT node, unnest(map_keys(offer)) AS resource FROM changes) USING (node)
    )
    UNION ALL
    SELECT node, gpu(), t_s, 0, coalesce(len(devices), 0) - coalesce(lag(len(devices)) OVER w, 0), 0
    FROM _slice_events
    WHERE node IS NOT NULL
    WINDOW w AS (PARTITION BY name ORDER BY rv, t_s)
    UNION ALL
    -- A device that has two taints counts once.
    SELECT node, gpu(), t_s, 0, 0, barred - lag(barred, 1, 0) OVER (PARTITION BY pool, device ORDER BY t_s)
    FROM (
        SELECT node, pool, device, t_s, sign(sum(sum(step)) OVER (PARTITION BY pool, device ORDER BY t_s)) AS barred
        FROM (SELECT node, pool, device, unnest([from_s, to_s]) AS t_s, unnest([1, -1]) AS step FROM device_taints)
        WHERE t_s IS NOT NULL AND node IS NOT NULL
        GROUP BY node, pool, device, t_s
    )
)
SELECT node, resource, t_s AS from_s, lead(t_s) OVER w AS to_s,
    greatest(sum(sum(plain)) OVER w, sum(sum(sliced - tainted)) OVER w) AS quantity,
    sum(sum(tainted)) OVER w AS tainted
FROM steps
GROUP BY node, resource, t_s
WINDOW w AS (PARTITION BY node, resource ORDER BY t_s);
