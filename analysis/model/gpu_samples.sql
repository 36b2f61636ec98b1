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
  remapped_rows, remap_failed: Rows of memory that were replaced after an uncorrected error, and whether one could not be.
  last_xid: What an exporter gave as the last XID. 0 is none.
  steady_s: For a simulated GPU, how long before this it had read the same, in skipped time that has no samples.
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
    LEFT JOIN pods USING (uid)
    GROUP BY users
),
-- Not an ASOF join, which would sort every sample.
bearers AS (
    SELECT uid, namespace, pod, bound_s - skew_s() AS from_s,
        lead(bound_s, 1, 'inf') OVER (PARTITION BY namespace, pod ORDER BY bound_s) - skew_s() AS to_s
    FROM pods
    WHERE bound_s IS NOT NULL
),
named AS (
    SELECT s.* EXCLUDE (namespace, pod), s.namespace AS said_namespace, s.pod AS said_pod,
        coalesce(u.uid, p.uid) AS pod_uid
    FROM _stored_gpu_samples s LEFT JOIN main_users u ON u.users = _users(s.processes)
    LEFT JOIN bearers p ON p.namespace = s.namespace AND p.pod = s.pod AND p.from_s <= s.t_s AND s.t_s < p.to_s
    WHERE _within(t_s)
)
SELECT n.* EXCLUDE (said_namespace, said_pod, throttle_mask, processes, steady) REPLACE (
        CASE WHEN source = 'dcgm' THEN coalesce(host.node, n.node) ELSE n.node END AS node
    ),
    [reason FOR reason, nth IN [
        'idle', 'application clocks', 'power cap', 'hardware slowdown', 'sync boost', 'thermal', 'hardware thermal',
        'power brake', 'display clocks'
    ] IF throttle_mask & (1 << (nth - 1)) <> 0][:CASE WHEN throttle_mask IS NOT NULL THEN 9 END] AS throttle_reasons,
    len(processes) AS processes, coalesce(p.namespace, said_namespace) AS namespace, coalesce(p.pod, said_pod) AS pod,
    p.job, steady AS steady_s
FROM named n
LEFT JOIN pods p ON p.uid = n.pod_uid
LEFT JOIN _hosts host ON host.pod = n.node;
