-- A job's PodGroup. A restart makes a new one of the same name.
CREATE TABLE _volcano_groups AS
WITH lives AS (
    SELECT job, any_value(namespace) AS namespace, arg_max(name, rv) AS workload, arg_max(queue, rv) AS queue,
        min(t_s) AS created_s, min(born_s) AS born_s, min(t_s) FILTER (phase <> 'Pending') AS admitted_s,
        max(t_s) AS last_s, arg_max(type = 'DELETED' OR phase = 'Completed', rv) AS over,
        arg_max(reason, rv) AS reason, arg_max(priority, rv) AS priority, arg_min(min_pods, rv) AS min_pods,
        arg_max(minimum, rv) AS minimum,
        arg_max(phase, rv) IS NOT DISTINCT FROM 'Pending' OR count(phase) = 0 AS kept_out,
        greatest(min(t_s), max(t_s) FILTER (type = 'ADDED')) AS made_s, bool_or(has_sla) AS has_sla
    FROM _volcano_group_events
    GROUP BY job
)
SELECT * EXCLUDE (last_s, over),
    CASE WHEN over THEN last_s ELSE _vanished_s('scheduling.volcano.sh', 'PodGroup', last_s) END AS finished_s
FROM lives;
