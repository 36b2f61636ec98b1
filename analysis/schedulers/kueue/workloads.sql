SELECT any_value(w.job) AS job, any_value(w.name) AS workload,
    coalesce(arg_max(w.queue, w.rv), any_value(l.queue), any_value(w.namespace)) AS queue, min(w.t_s) AS created_s,
    min(w.t_s) FILTER (w.reserved) AS reserved_s, min(w.t_s) FILTER (w.admitted) AS admitted_s,
    coalesce(min(w.t_s) FILTER (w.over), min(w.vanished_s)) AS finished_s,
    CASE WHEN NOT any_value(l.active) THEN min(w.t_s) FILTER (NOT w.active AND NOT w.reserved) END AS deactivated_s,
    CASE WHEN any_value(l.active) THEN arg_max(w.waiting.message, w.rv) ELSE arg_max(w.evicted.message, w.rv) END
        AS reason,
    any_value(l.priority) AS priority,
    list_sum([coalesce(s.minCount, s.count) FOR s IN arg_min(w.asked, w.rv)]) AS min_pods,
    contains(any_value(l.evicted.reason), 'RequeuingLimit') AS out_of_retries,
    contains(any_value(l.evicted.reason), 'MaximumExecutionTimeExceeded') AS out_of_time
FROM _kueue_workloads w JOIN _kueue_last l USING (uid)
GROUP BY uid
ORDER BY min(w.rv);
