SELECT job, arg_max(workload, created_s) AS workload, arg_max(queue, created_s) AS queue, min(created_s) AS created_s,
    CASE WHEN count(*) = count(gone_s) THEN max(gone_s) END AS finished_s, arg_max(reason, created_s) AS reason,
    arg_max(priority, created_s) AS priority, arg_min(min_pods, created_s) AS min_pods, true AS follows_pods
FROM _kai_groups
GROUP BY job;
