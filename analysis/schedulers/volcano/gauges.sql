FROM (VALUES
    ('pending', 'volcano_queue_pod_group_pending_count', 'queue_name', 1),
    ('pending', 'volcano_queue_pod_group_inqueue_count', 'queue_name', 1),
    ('preemptions', 'volcano_total_preemption_attempts', NULL, 1),
    ('gpus', 'volcano_queue_allocated_scalar_resources', 'queue_name', 1000)
) own(measure, name, label, units);
