/** gpu_parts: What a pod held of a GPU that can be shared or partitioned.
  job, pod, node, gpu: Who, and of which. KAI knows a GPU by its group.
  part: A capacity of the GPU, one of the counters that its partitions use, or for KAI `share`.
  quantity, capacity: How much of that it held, and the GPU has.
  partition: Its MIG profile, if it held a partition.
  whole: It held all of the GPU.
  from_s, to_s, from_rv, until_rv: From when until when.
*/
CREATE TABLE gpu_parts AS
SELECT job, pod, node, gpu, part, CASE WHEN by_share THEN coalesce(_quantity(consumed[part]), 0) ELSE d.quantity END AS quantity,
    capacity, partition,
    partition IS NULL AND (NOT by_share OR bool_and(_quantity(consumed[part]) >= capacity) OVER (PARTITION BY from_rv, device))
        AS whole,
    allocated_s AS from_s, released_s AS to_s, from_rv, until_rv
FROM allocations JOIN _device_parts d USING (node, device)
-- One with admin access takes nothing.
WHERE driver = 'gpu.nvidia.com' AND (consumed IS NOT NULL OR NOT shared)
UNION ALL
SELECT job, pod, node, unnest(f.gpus), 'share', share, 1, NULL, false, bound_s, ended_s, bound_rv, alive_until_rv
FROM _fractions f JOIN _pods USING (uid)
WHERE bound_rv < coalesce(alive_until_rv, bound_rv + 1) AND share IS NOT NULL;
