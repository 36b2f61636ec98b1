-- A gang has no queue to get past: only its PodGroup must be there.
WITH members AS (
    SELECT job, namespace, pod_group AS workload, max(created_s) AS born_s, count(*) AS present
    FROM _pods
    WHERE scheduler_name = 'default-scheduler' AND pod_group IS NOT NULL AND stopped_s IS NULL
    GROUP BY ALL
    HAVING count(bound_s) < count(*)
)
SELECT m.job, max(greatest(born_s, created_s)) AS asked_s, asked_s AS since_s, true AS placed,
    CASE
        WHEN count(uid) < count(*) THEN 'its PodGroup does not exist'
        WHEN bool_or(last_min_pods > greatest(min_pods, present)) THEN 'its PodGroup asks for more pods than it has'
    END AS obstacle, obstacle IS NOT NULL AS hopeless,
    CASE WHEN bool_or(topology_key IS NOT NULL AND NOT _owned(namespace, workload))
        THEN 'nodes have room, but its PodGroup has a topology'
    END AS unjudged
FROM members m LEFT JOIN (FROM _pod_groups WHERE gone_s IS NULL) g USING (namespace, workload)
WHERE uid IS NULL OR last_min_pods IS NOT NULL
GROUP BY m.job;
