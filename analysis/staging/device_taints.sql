/** device_taints: A stretch in which a GPU was tainted, by its ResourceSlice or by a DeviceTaintRule.
  node, pool, device: Which.
  effect: `NoSchedule` or `NoExecute`.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
*/
CREATE TABLE device_taints AS
WITH versions AS (
    SELECT node, pool, t_s, lead(t_s, 1, 'inf') OVER (PARTITION BY name ORDER BY rv, t_s) AS next_s, devices
    FROM _slice_events
),
rules AS (
    SELECT t_s, lead(t_s, 1, 'inf') OVER (PARTITION BY uid ORDER BY rv, t_s) AS next_s, type, unnest(from_json(object,
        '{"spec": {"deviceSelector": {"driver": "VARCHAR", "pool": "VARCHAR", "device": "VARCHAR"},
            "taint": {"effect": "VARCHAR"}}}').spec)
    FROM _objects('resource.k8s.io', 'DeviceTaintRule')
),
-- A rule with an empty selector taints every device, and one with none taints no device.
marks AS (
    SELECT node, pool, d.name AS device, unnest([t.effect FOR t IN d.taints]) AS effect, t_s, next_s
    FROM (SELECT * EXCLUDE (devices), unnest([d FOR d IN devices IF len(d.taints) > 0]) AS d FROM versions)
    UNION ALL
    SELECT node, pool, d.name, taint.effect, greatest(v.t_s, r.t_s), least(v.next_s, r.next_s)
    FROM (SELECT * EXCLUDE (devices), unnest(devices) AS d FROM versions WHERE EXISTS (FROM rules)) v
    JOIN rules r ON r.t_s < v.next_s AND v.t_s < r.next_s AND type <> 'DELETED' AND deviceSelector IS NOT NULL
        AND coalesce(deviceSelector.driver, 'gpu.nvidia.com') = 'gpu.nvidia.com'
        AND coalesce(deviceSelector.pool = pool, true) AND coalesce(deviceSelector.device = d.name, true)
),
begun AS (
    SELECT *, coalesce(t_s > max(next_s) OVER (
        PARTITION BY pool, device, effect ORDER BY t_s ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
    ), true) AS anew
    FROM marks
    WHERE effect IN ('NoSchedule', 'NoExecute')
)
SELECT any_value(node) AS node, pool, device, effect, min(t_s) AS from_s, nullif(max(next_s), 'inf') AS to_s
FROM (SELECT *, count_if(anew) OVER (PARTITION BY pool, device, effect ORDER BY t_s) AS stretch FROM begun)
GROUP BY pool, device, effect, stretch;
