-- The root is the owner of its Workload or PodGroup, or else its topmost owner below any CronJob.
CREATE TABLE _members AS
WITH RECURSIVE queued AS (SELECT owner.uid AS uid FROM _strangers WHERE kind = 'Workload'),
ups AS (FROM _strangers s WHERE owner.kind NOT IN ('CronJob', 'Node')
    AND NOT EXISTS (FROM queued q WHERE q.uid = s.uid)),
climb AS (
    SELECT uid, uid AS root_uid, name AS root, kind AS root_kind, 0 AS height FROM _strangers
    UNION ALL
    SELECT c.uid, u.owner.uid, u.owner.name, u.owner.kind, height + 1
    FROM climb c JOIN ups u ON u.uid = c.root_uid
    WHERE height < 8
),
tops AS (SELECT uid, arg_max({uid: root_uid, name: root, kind: root_kind}, height) AS root FROM climb GROUP BY uid),
groups AS (
    SELECT namespace, name, arg_max(root, seen_s) AS root FROM _strangers JOIN tops USING (uid)
    WHERE kind = 'PodGroup'
    GROUP BY ALL
    HAVING count(DISTINCT root) = 1
),
rooted AS (
    SELECT s.*, CASE WHEN s.kind = 'Workload' AND o.metadata.annotations['kueue.x-k8s.io/is-group-workload'] = 'true'
            THEN s.name ELSE o.metadata.labels['kueue.x-k8s.io/pod-group-name']
        END AS pod_group,
        CASE WHEN pod_group IS NOT NULL THEN {uid: pod_group, name: pod_group, kind: 'PodGroup'}
            ELSE coalesce(g.root, t.root)
        END AS root
    FROM _strangers s JOIN tops t USING (uid)
    LEFT JOIN groups g ON g.namespace = s.namespace AND g.name = o.metadata.annotations['scheduling.k8s.io/group-name']
    WHERE s.kind <> 'Owner'
),
-- A name can be used again.
lives AS (
    SELECT namespace, root,
        row_number() OVER (PARTITION BY namespace, root.name ORDER BY min(seen_s), root.kind, root.uid) AS nth
    FROM rooted
    GROUP BY namespace, root
)
SELECT uid, kind, namespace, namespace || '/' || root.name || CASE WHEN nth > 1 THEN '#' || nth ELSE '' END AS job,
    root.uid AS root_uid, root.kind AS root_kind, seen_s, born_s, listed, o
FROM rooted JOIN lives USING (namespace, root);
