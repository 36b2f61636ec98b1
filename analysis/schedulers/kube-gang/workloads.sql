SELECT job, arg_max(workload, created_s) AS workload, min(created_s) AS created_s,
    CASE WHEN count(*) = count(gone_s) THEN max(gone_s) END AS finished_s, arg_max(reason, created_s) AS reason,
    arg_max(priority, created_s) AS priority, min(min_pods) AS min_pods, true AS follows_pods,
    bool_and(whole) AS evicted_whole
FROM _pod_groups
WHERE job IN (SELECT job FROM _pods)
GROUP BY job;
