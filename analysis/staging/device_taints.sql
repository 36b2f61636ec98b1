/** device_taints: A stretch in which a ResourceSlice tainted a GPU.
  node, device: Which, as in `allocations`.
  effect: `NoSchedule` or `NoExecute`.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
*/
CREATE TABLE device_taints AS
WITH versions AS (
    SELECT name, pool, t_s, lead(t_s) OVER w AS next_s, row_number() OVER w AS nth,
        [d FOR d IN devices IF len(d.taints) > 0] AS devices
    FROM _slice_events
    WINDOW w AS (PARTITION BY name ORDER BY rv, t_s)
),
marks AS (
    SELECT DISTINCT name, pool, t_s, next_s, nth, d.name AS device, unnest([t.effect FOR t IN d.taints]) AS effect
    FROM (SELECT * EXCLUDE (devices), unnest(devices) AS d FROM versions)
)
SELECT pool AS node, device, effect, min(t_s) AS from_s, arg_max_null(next_s, nth) AS to_s
FROM (SELECT *, nth - row_number() OVER (PARTITION BY name, device, effect ORDER BY nth) AS stretch FROM marks)
WHERE effect IN ('NoSchedule', 'NoExecute')
GROUP BY name, pool, device, effect, stretch;
