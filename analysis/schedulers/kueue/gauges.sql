FROM (VALUES
    ('pending', 'kueue_pending_workloads', 'cluster_queue', 1),
    ('preemptions', 'kueue_preempted_workloads_total', 'preempting_cluster_queue', 1),
    ('gpus', 'kueue_cluster_queue_resource_usage', 'cluster_queue', 1)
) own(measure, name, label, units);
