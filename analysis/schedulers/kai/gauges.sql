FROM (VALUES ('preemptions', 'kai_pod_group_evicted_pods_total', NULL, 1)) own(measure, name, label, units);
