SELECT 'kai-podgrouper' AS component, job, min(p.created_s) AS from_s, min(g.created_s) AS to_s
FROM _pods p LEFT JOIN (SELECT job, created_s FROM _kai_groups) g USING (job)
WHERE scheduler_name = 'kai-scheduler'
GROUP BY job
HAVING to_s IS NOT NULL OR count(*) > count(stopped_s)
UNION ALL
SELECT 'kai-binder', job, min(t_s), any_value(bound_s)
FROM (
    SELECT t_s, object ->> '$.metadata.ownerReferences[0].uid' AS uid FROM _objects('scheduling.run.ai', 'BindRequest')
    WHERE type = 'ADDED'
)
JOIN (FROM _pods WHERE bound_s IS NOT NULL OR stopped_s IS NULL) USING (uid)
GROUP BY uid, job;
