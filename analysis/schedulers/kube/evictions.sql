SELECT job, t_s, pod_uid, preemption, preemptor, preemptor_uid, 'preempt' AS reason, 'priority' AS grounds, released_s
FROM _pod_evictions
WHERE NOT list_contains(getvariable('other_binders')::VARCHAR[], scheduler_name);
