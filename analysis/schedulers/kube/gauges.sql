FROM (VALUES
    ('pending', 'scheduler_pending_pods', NULL, 1),
    ('preemptions', 'scheduler_preemption_victims_sum', NULL, 1),
    ('gpus', 'kube_pod_resource_request', 'namespace', 1)
) own(measure, name, label, units)
WHERE NOT trait('has_queue') AND NOT (measure = 'gpus' AND trait('claims_gpus'));
