-- What waits for nodes at the end: a pod, all that a gang lacks, or a job whose queue also picks its nodes.
-- Those that ask for the same have one `ask`.
CREATE TABLE _asks AS
WITH asked AS (
    SELECT job, p.shape, 1 AS pods, p.nominated AS kept_node, schedulable_s AS asked_s, schedulable_s AS since_s,
        CASE WHEN together IS NOT NULL THEN u.topology END AS spread, true AS exact
    FROM _unstarted u JOIN pods p USING (job) JOIN shapes s ON s.shape = p.shape
    WHERE bound_s IS NULL AND stopped_s IS NULL AND schedulable_s IS NOT NULL
        AND NOT (trait('binds_gangs') AND (queued OR job IN (SELECT job FROM _could_start)))
        AND job NOT IN (SELECT job FROM _pod_groups WHERE min_pods > 1)
    UNION ALL BY NAME
    SELECT job, shape, least(needed - bound, CASE WHEN present >= needed THEN unbound END)::BIGINT AS pods,
        greatest(asked_s, CASE WHEN present >= needed THEN created_s END) AS asked_s,
        greatest(since_s, CASE WHEN present >= needed THEN created_s END) AS since_s, topology AS spread, obstacle,
            hopeless,
        preempt_s, unjudged, yields, node_labels, level_labels, tolerations, trait('reserves_quota') AS to_assign
    FROM _unstarted JOIN _could_start USING (job)
    WHERE placed AND needed > bound AND (present >= needed OR (queued AND admitted_s IS NULL) OR (yields AND present = 0))
),
-- Where a gang's pods differ, it also cannot start while just its largest have no room.
each AS (
    FROM asked
    UNION ALL BY NAME
    SELECT a.* REPLACE (largest AS pods, true AS exact), true AS in_part
    FROM asked a JOIN (
        SELECT job, t.pods - count(p.uid) AS largest
        FROM job_specs s JOIN (SELECT job, shape, sum(pods)::BIGINT AS pods FROM pod_sets GROUP BY ALL) t USING (job, shape)
        JOIN (SELECT shape, gpus AS gpus_each FROM shapes) USING (shape)
        LEFT JOIN (
            SELECT job AS of_job, uid, gpus FROM pods WHERE bound_s IS NOT NULL AND (stopped_s IS NULL OR succeeded)
        ) p ON of_job = job AND p.gpus = gpus_each
        WHERE mixed AND needed >= s.pods
        GROUP BY job, t.pods
    ) USING (job)
    WHERE exact IS NULL AND largest BETWEEN 1 AND a.pods
),
confined AS (
    SELECT e.*, topology, gpu_share, partition, u.load IS NOT NULL AS planned,
        CASE spread WHEN 'rack' THEN 'stormgpu.io/rack' WHEN 'node' THEN 'kubernetes.io/hostname' END AS domain_key,
        CASE WHEN domain_key IS NOT NULL THEN anchor END AS anchor
    FROM each e JOIN _unstarted u USING (job)
)
SELECT *, hash(shape, pods, kept_node, node_labels, level_labels, tolerations, domain_key, anchor, topology, planned,
    to_assign, gpu_share, partition) AS ask
FROM confined;
