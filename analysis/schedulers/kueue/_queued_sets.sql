SELECT w.job, w.namespace, s.name, s.count AS pods, s.template.spec::VARCHAR AS spec
FROM (
    SELECT uid, rv, object FROM _objects('kueue.x-k8s.io', 'Workload')
    SEMI JOIN (FROM _kueue_workloads WHERE next_rv IS NULL AND (contains(job, '/') OR NOT (over OR reserved)))
        USING (uid, rv)
    QUALIFY row_number() OVER (PARTITION BY uid) = 1
)
JOIN (FROM _kueue_workloads QUALIFY row_number() OVER (PARTITION BY job
    ORDER BY NOT over DESC, next_rv IS NULL DESC, rv DESC) = 1) w USING (uid)
CROSS JOIN unnest(from_json(object, '{"spec": {"podSets": [{"name": "VARCHAR", "count": "BIGINT",
    "template": {"spec": "JSON"}}]}}').spec.podSets) sets(s);
