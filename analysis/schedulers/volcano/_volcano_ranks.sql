-- A job ranks by its PodGroup's priority class, and as 0 while there is no such class.
CREATE TABLE _volcano_ranks AS
WITH classes AS (
    SELECT name AS priority, t_s, CASE type WHEN 'DELETED' THEN 0 ELSE (object ->> '$.value')::BIGINT END AS rank
    FROM _objects('scheduling.k8s.io', 'PriorityClass')
),
moments AS (
    SELECT job, t_s, priority FROM _volcano_group_events
    QUALIFY priority IS DISTINCT FROM lag(priority) OVER (PARTITION BY job ORDER BY rv, t_s)
    UNION
    SELECT job, c.t_s, priority FROM _volcano_groups g JOIN classes c USING (priority) WHERE c.t_s > g.created_s
)
SELECT job, m.t_s, coalesce(rank, 0) AS rank
FROM moments m ASOF LEFT JOIN classes c ON c.priority = m.priority AND c.t_s <= m.t_s
WHERE list_contains(getvariable('watched'), 'PriorityClass');
