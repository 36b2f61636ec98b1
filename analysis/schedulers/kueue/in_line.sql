SELECT job, t_s AS from_s, coalesce(lead(t_s) OVER (PARTITION BY uid ORDER BY rv, t_s), vanished_s) AS to_s
FROM (FROM _kueue_workloads QUALIFY lined_up <> lag(lined_up, 1, false) OVER (PARTITION BY uid ORDER BY rv, t_s))
QUALIFY lined_up;
