CREATE TABLE _kueue_reservations AS
WITH lives AS (
    SELECT uid, nth, any_value(job) AS job, arg_min(queue, rv) AS queue, arg_min(sets, rv) AS sets,
        min(t_s) AS reserved_s, min(t_s) FILTER (admitted) AS admitted_s,
            min(t_s) FILTER (evicted IS NOT NULL) AS evicted_s,
        coalesce(min(t_s) FILTER (NOT reserved), min(vanished_s)) AS released_s,
            arg_min(evicted.reason, rv) AS eviction,
        min(rv) AS reserved_rv, min(rv) FILTER (admitted) AS admitted_rv, min(rv) FILTER (NOT reserved) AS released_rv,
        arg_max_null(reclaimable, rv) AS reclaimable, arg_min(preempted, rv) AS preempted, bool_and(active) AS active,
        arg_max(evicted IS NULL AND next_rv IS NULL, rv) AS unmarked,
        CASE
            WHEN min(rv) FILTER (evicted IS NOT NULL) <= min(rv) FILTER (NOT reserved) THEN 'eviction'
            WHEN arg_min(NOT active, rv) FILTER (NOT reserved) THEN 'deactivation'
            WHEN coalesce(arg_min(over, rv) FILTER (NOT reserved), count(vanished_s) > 0) THEN 'finish'
        END AS ended_by
    FROM _kueue_workloads
    WHERE nth > 0
    GROUP BY uid, nth
)
SELECT *, coalesce([s.flavors[gpu()] FOR s IN sets IF s.flavors[gpu()] IS NOT NULL][1], map_values(sets[1].flavors)[1])
        AS flavor,
    list_sum([s.count FOR s IN sets]) AS pods,
    coalesce(list_sum([_quantity(s.resourceUsage[gpu()]) FOR s IN sets]), 0) AS gpus,
    CASE WHEN active THEN list_sum([_kueue_pods_charged(s, reclaimable) FOR s IN sets]) ELSE 0 END AS charged_pods
FROM lives;
