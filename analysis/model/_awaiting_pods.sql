-- Why each waiting job lacks a pod or a claim, or has one that has not started.
CREATE VIEW _awaiting_pods AS
WITH rooms AS (
    SELECT account AS namespace, shape, flavor <> '' AS claimed,
        min(floor(maximum / quantity + 1e-9)) FILTER (to_s IS NULL) AS most,
        max(coalesce(to_s, 'inf')) FILTER (exceeds(used + quantity, maximum)) AS full_s
    FROM (FROM _quota_demands SEMI JOIN _unstarted USING (shape))
        JOIN _resource_quotas USING (quota, account, resource, flavor)
    GROUP BY ALL
),
refusals AS (
    SELECT uid, max(t_s) AS refused_s FROM _notices
    WHERE reason = 'FailedCreate' AND regexp_matches(message, 'forbidden|denied the request|is invalid')
        AND NOT regexp_matches(message, 'exceeded quota|status unknown for quota')
    GROUP BY uid
),
-- A refusal stands until a like pod is let in.
refused AS (
    SELECT job FROM _unstarted u JOIN refusals USING (uid)
    WHERE NOT EXISTS (
        FROM pods p JOIN job_specs s USING (job)
        WHERE p.namespace = u.namespace AND (p.job = u.job OR u.shape IN (s.shape, p.first_shape))
            AND p.created_s + skew_s() > refused_s
    )
),
-- Where a gang is bound only whole, a quota that lets its pods in one by one can fill up with pods that all wait.
deadlocked AS (
    SELECT p.namespace FROM pods p LEFT JOIN _unstarted u USING (job)
    WHERE p.ended_s IS NULL
    GROUP BY p.namespace
    HAVING bool_and(p.bound_s IS NULL AND coalesce(present < needed, false)
        AND job IN (SELECT job FROM _pod_groups WHERE min_pods > 1))
),
idle AS (
    SELECT u.*, p.node, p.gate, p.created_s AS born_s, p.bound_s, schedulable_s
    FROM _unstarted u JOIN pods p USING (job)
    WHERE started_s IS NULL AND stopped_s IS NULL
)
SELECT job, 'pods' AS stage, greatest(submitted_s, admitted_s, changed_s) AS asked_s, greatest(
        asked_s, ended_s, CASE WHEN failures > 0 AND NOT reuses_names
            THEN failed_s + least(10 * 2 ** least(failures - 1, 10), 600) END,
        -- After a refusal by quota, the controller tries again within a minute.
        CASE WHEN full_s >= submitted_s - skew_s() THEN full_s + 60 END
    ) AS since_s, 'its pods were not created' AS problem,
    CASE
        WHEN r.most < needed AND full_s = 'inf' THEN 'it asks for more than its ResourceQuota allows'
        WHEN full_s = 'inf' THEN 'its ResourceQuota has no room for it'
        WHEN job IN (FROM refused) THEN 'the API server refuses its pods'
        WHEN awaits_old_pods AND terminating THEN 'its old pods are not gone'
        -- It may have been put back in line.
        WHEN reuses_names AND NOT pods_first AND failures > 0 AND EXISTS (FROM idle)
            THEN 'it was restarted, and other jobs wait too'
    END AS obstacle, r.most < needed OR job IN (FROM refused) AS hopeless,
    CASE WHEN full_s = 'inf' AND r.most >= needed AND namespace IN (FROM deadlocked)
        THEN 'deadlock: its ResourceQuota is held by parts of gangs, none of which is bound without the rest'
    END AS unjudged
FROM _unstarted LEFT JOIN (
    SELECT job, least(a.most, b.most) AS most, greatest(a.full_s, b.full_s) AS full_s
    FROM _unstarted LEFT JOIN (FROM rooms WHERE NOT claimed) a USING (namespace, shape)
    LEFT JOIN _refused_demands b USING (job)
) r USING (job)
WHERE replaces_pods(kind, load) AND present + coalesce(given_up, 0) < needed
    AND (admitted_s IS NOT NULL OR NOT queued)
    -- One that is back in line, as after a restart, gets no pods until it is let in again.
    AND job NOT IN (SELECT job FROM _asks WHERE yields)
UNION ALL
SELECT job, 'pods', NULL, NULL, NULL, 'it has given up pods, and has all the others', false, NULL
FROM _unstarted
WHERE given_up > 0 AND present + given_up >= needed
UNION ALL
SELECT job, 'pods', NULL, NULL, NULL, 'its pod was told to stop, and nothing replaces it', false, NULL
FROM _unstarted
WHERE NOT replaces_pods(kind, load) AND terminating AND present = 0
UNION ALL
-- After a refusal by quota, each wait for a claim's next try is as long as all before it.
SELECT job, 'pods', born_s, greatest(born_s, 2 * full_s - born_s), 'its claim was not created', CASE
        WHEN r.most < needed AND full_s = 'inf' THEN 'it asks for more than its ResourceQuota allows'
        WHEN full_s = 'inf' THEN 'its ResourceQuota has no room for it'
    END, r.most < needed, NULL
FROM idle LEFT JOIN (FROM rooms WHERE claimed) r USING (namespace, shape)
WHERE schedulable_s IS NULL AND gate IS NULL
UNION ALL
SELECT job, 'pods', greatest(born_s, admitted_s), greatest(born_s, admitted_s), 'its pod is still gated',
    CASE WHEN starts_with(gate, trait('gate_prefix')) IS NOT TRUE THEN 'its pod has a scheduling gate' END, false, NULL
FROM idle
WHERE gate IS NOT NULL AND (admitted_s IS NOT NULL OR NOT queued)
UNION ALL
SELECT job, 'start', bound_s, greatest(bound_s, down_s), 'its pod was not started by ' || node, CASE
        WHEN down_s = 'inf' THEN 'the node of its pod is down'
        WHEN NOT (SELECT simulated FROM runs) THEN 'a real node is starting its pod'
    END, false, NULL
FROM idle LEFT JOIN (SELECT node, max(to_s) AS down_s FROM node_outages GROUP BY node) USING (node)
WHERE node IS NOT NULL;
