-- Only the last word of its Event tells the actions apart.
SELECT job, t_s, pod_uid, preemption, released_s, regexp_extract(message, '\w+$') AS reason,
    CASE reason WHEN 'preempt' THEN 'priority in queue' WHEN 'reclaim' THEN 'borrowing' END AS grounds
FROM _pod_evictions
WHERE scheduler_name = 'volcano';
