-- What the devices themselves said.

CREATE MACRO _users(processes) AS [each.pod_uid FOR each IN processes IF each.pod_uid IS NOT NULL];
-- An exporter that is not told its node's name gives its own pod's.
CREATE VIEW _hosts AS
SELECT pod, any_value(node) AS node FROM _pods WHERE pod NOT IN (SELECT node FROM nodes) GROUP BY pod;

/** gpu_events: Something that befell a GPU.
  t_s, node, gpu_uuid, source: When, where and who says so.
  kind: `xid`, `earlier-xid` (an exporter had it from before), `lost`, `stalled` (a driver call has hung for 2 s),
    `unreadable`, `no-xids` or `unavailable` (no driver).
  code, detail: The XID, and words.
*/
CREATE VIEW gpu_events AS FROM _stored_gpu_events WHERE _within(t_s);

/** clocks: A measurement of an agent's or a shard's clock.
  t_s, node: When, and whose.
  ahead_s: How far its wall clock is ahead of ours.
  round_trip_s: The round trip by which that was measured. For a shard, how far off it can be.
*/
CREATE VIEW clocks AS SELECT t_s, node, ahead AS ahead_s, round_trip AS round_trip_s FROM _stored_clocks
    WHERE _within(t_s);

/** gpu_samples: A GPU or a MIG instance at an instant. What it does not support is NULL.
  t_s, node: When and where.
  gpu_uuid, gpu_index: Which GPU.
  parent_uuid, mig_instance: For a MIG instance, its GPU and its number there.
  source: `nvml`, `dcgm` or `simulated`.
  utilization, memory_utilization: In percent of the time.
  memory_used_bytes, memory_total_bytes: Its memory.
  power_w, temperature_c, sm_clock_mhz, memory_clock_mhz: Its readings.
  throttle_reasons: A list of what holds its clocks down.
  ecc_corrected, ecc_uncorrected: Memory errors since the driver was loaded.
  processes: How many compute processes it has.
  pod_uid, namespace, pod, job: From NVML, those of the process whose pod holds the most GPUs. From dcgm-exporter,
    of its holder.
*/
-- NVML names the pods of a GPU's processes. dcgm-exporter names the pod that holds it, and a name can be used again.
CREATE VIEW gpu_samples AS
-- A daemon, such as an MPS server, may be there beside the pod that it works for.
WITH main_users AS (
    SELECT users, arg_max(uid, (coalesce(gpus, 0), uid)) AS uid
    FROM (
        SELECT users, unnest(users) AS uid FROM (SELECT DISTINCT _users(processes) AS users FROM _stored_gpu_samples)
    )
    LEFT JOIN _pods USING (uid)
    GROUP BY users
),
-- Not an ASOF join, which would sort every sample.
bearers AS (
    SELECT uid, namespace, pod, bound_s - skew_s() AS from_s,
        lead(bound_s, 1, 'inf') OVER (PARTITION BY namespace, pod ORDER BY bound_s) - skew_s() AS to_s
    FROM _pods
    WHERE bound_s IS NOT NULL
),
named AS (
    SELECT s.* EXCLUDE (namespace, pod), s.namespace AS said_namespace, s.pod AS said_pod,
        coalesce(u.uid, p.uid) AS pod_uid
    FROM _stored_gpu_samples s LEFT JOIN main_users u ON u.users = _users(s.processes)
    LEFT JOIN bearers p ON p.namespace = s.namespace AND p.pod = s.pod AND p.from_s <= s.t_s AND s.t_s < p.to_s
    WHERE _within(t_s)
)
SELECT n.* EXCLUDE (said_namespace, said_pod, throttle_mask, processes) REPLACE (
        CASE WHEN source = 'dcgm' THEN coalesce(host.node, n.node) ELSE n.node END AS node
    ),
    [reason FOR reason, nth IN [
        'idle', 'application clocks', 'power cap', 'hardware slowdown', 'sync boost', 'thermal', 'hardware thermal',
        'power brake', 'display clocks'
    ] IF throttle_mask & (1 << (nth - 1)) <> 0][:CASE WHEN throttle_mask IS NOT NULL THEN 9 END] AS throttle_reasons,
    len(processes) AS processes, coalesce(p.namespace, said_namespace) AS namespace, coalesce(p.pod, said_pod) AS pod,
    p.job
FROM named n
LEFT JOIN _pods p ON p.uid = n.pod_uid
LEFT JOIN _hosts host ON host.pod = n.node;

/** gpu_processes: A process on a GPU at an instant.
  t_s, node, gpu_uuid, source: The sample.
  pid, memory_bytes: Its id on the host, and its GPU memory.
  pod_uid, namespace, pod, job: Whose it is.
*/
CREATE VIEW gpu_processes AS
SELECT t_s, s.node, gpu_uuid, source, process.pid, process.memory_bytes, process.pod_uid, p.namespace, p.pod, p.job
FROM (SELECT *, unnest(processes) AS process FROM _stored_gpu_samples WHERE _within(t_s)) s
LEFT JOIN _pods p ON p.uid = process.pod_uid;

-- Each node's whole GPUs, by its best source, cut into stretches of one kind: with no hole, one pod, and either
-- `busy`, or not, or NULL if it does not say. Simulated samples count only for a check that was asked for by name.
CREATE MACRO _gpu_stretches(threshold) AS TABLE
WITH usable AS (
    SELECT t_s, node, gpu_uuid, source, pod_uid, utilization >= threshold AS busy
    FROM gpu_samples
    WHERE parent_uuid IS NULL AND t_s <= end_s() AND (source <> 'simulated' OR getvariable('named'))
    WINDOW w AS (PARTITION BY node, gpu_uuid, source ORDER BY t_s)
    QUALIFY rank() OVER (PARTITION BY node ORDER BY list_position(['nvml', 'dcgm', 'simulated'], source)) = 1
        -- A single call that failed is passed over.
        AND (busy IS NOT NULL OR lag(busy) OVER w IS NULL OR lead(busy) OVER w IS NULL)
),
spaced AS (SELECT *, t_s - lag(t_s) OVER (PARTITION BY node, gpu_uuid ORDER BY t_s) AS after_s FROM usable),
marked AS (
    SELECT *, coalesce(after_s > 1 + 3 * median(after_s) OVER (PARTITION BY node, gpu_uuid), true) AS hole,
        busy IS DISTINCT FROM lag(busy) OVER w OR (busy AND pod_uid IS DISTINCT FROM lag(pod_uid) OVER w) AS turn
    FROM spaced
    WINDOW w AS (PARTITION BY node, gpu_uuid ORDER BY t_s)
)
SELECT node, gpu_uuid, any_value(source) AS source, unbroken, any_value(busy) AS busy, any_value(pod_uid) AS pod_uid,
    min(t_s) AS from_s, max(t_s) AS to_s, count(*) AS samples
FROM (
    SELECT *, count_if(hole) OVER w AS unbroken, count_if(hole OR turn IS TRUE) OVER w AS nth
    FROM marked
    WINDOW w AS (PARTITION BY node, gpu_uuid ORDER BY t_s)
)
GROUP BY node, gpu_uuid, unbroken, nth;

-- How old a reading may be. dcgm-exporter repeats one until it next collects, by default for 30 s.
CREATE MACRO _staleness_s(source) AS CASE source
    WHEN 'dcgm' THEN coalesce(CAST(json_extract_string(getvariable('options'), '$.dcgm_interval') AS DOUBLE), 30) ELSE 0
END;

CREATE MACRO _unsampled() AS (
    SELECT sum(n.gpus - coalesce(s.gpus, 0)) || ' GPUs gave no samples'
    FROM nodes n
    LEFT JOIN (
        SELECT coalesce(host.node, g.node) AS node, count(DISTINCT gpu_uuid) AS gpus
        FROM (
            SELECT DISTINCT node, gpu_uuid, source FROM _stored_gpu_samples WHERE _within(t_s) AND parent_uuid IS NULL
        ) g
        LEFT JOIN _hosts host ON host.pod = g.node AND source = 'dcgm'
        GROUP BY ALL
    ) s USING (node)
    WHERE selected AND n.gpus > coalesce(s.gpus, 0)
);
