SELECT job, t_s, rank FROM _kueue_workloads WHERE rank IS NOT NULL
QUALIFY rank IS DISTINCT FROM lag(rank) OVER (PARTITION BY uid ORDER BY rv, t_s);
