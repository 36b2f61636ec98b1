-- Kueue stops counting pods as soon as no more of them are needed.
CREATE MACRO _kueue_pods_charged(pod_set, reclaimable) AS greatest(0, pod_set.count
    - coalesce([r.count FOR r IN reclaimable IF r.name IS NOT DISTINCT FROM pod_set.name][1], 0));
