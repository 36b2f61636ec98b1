SELECT job, min(created_s) AS t_s, rank FROM _kai_groups GROUP BY job, rank;
