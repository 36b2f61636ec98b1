CREATE VIEW _volcano_pods AS
SELECT p.*, coalesce(named.queue, own.queue) AS queue
FROM _pods p LEFT JOIN _volcano_groups own USING (job)
LEFT JOIN (SELECT DISTINCT ON (namespace, workload) namespace, workload, queue FROM _volcano_groups) named
    ON named.namespace = p.namespace AND named.workload = p.pod_group
WHERE scheduler_name = 'volcano';
