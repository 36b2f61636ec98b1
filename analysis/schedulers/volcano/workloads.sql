SELECT job, workload, queue, created_s, admitted_s AS reserved_s, admitted_s, finished_s, reason, priority, min_pods,
    _quantity(minimum[gpu()]) AS min_gpus
FROM _volcano_groups;
