-- Other people's objects, each as it was first seen, and the job that it belongs to.

CREATE TABLE _strangers AS
WITH firsts AS (
    SELECT uid, any_value(kind) AS kind, any_value(namespace) AS namespace, any_value(name) AS name, min(t_s) AS seen_s,
        arg_min(listed, t_s) AS listed, arg_min(object, t_s) AS object
    FROM (
        SELECT uid, kind, namespace, name, t_s, listed, object
        FROM _capture_events
        WHERE kind IN ('Job', 'Workload', 'PodGroup', 'Owner') AND t_s <= end_s() AND NOT _owned(namespace, name)
        UNION ALL
        -- In the lab, a profile's manifests can put pods of their own into a tenant's namespace.
        SELECT uid, 'Pod', namespace, name, t_s, listed, object
        FROM _pod_events
        WHERE object IS NOT NULL AND (label IS NULL OR NOT _owned(namespace, name))
    )
    GROUP BY uid
)
SELECT * EXCLUDE (object), coalesce([r FOR r IN o.metadata.ownerReferences IF r.controller][1],
        o.metadata.ownerReferences[1]) AS owner,
    -- What was there before we looked is as old as it says.
    CASE WHEN listed THEN least(seen_s, _at(o.metadata.creationTimestamp)) ELSE seen_s END AS born_s
FROM (
    SELECT *, from_json(object, '{"kind": "VARCHAR",
        "metadata": {"labels": "MAP(VARCHAR, VARCHAR)", "annotations": "MAP(VARCHAR, VARCHAR)",
            "creationTimestamp": "VARCHAR", "ownerReferences": [{"apiVersion": "VARCHAR", "kind": "VARCHAR",
                "name": "VARCHAR", "uid": "VARCHAR", "controller": "BOOLEAN"}]},
        "spec": {"priority": "BIGINT", "priorityClassName": "VARCHAR", "priorityClassRef": {"name": "VARCHAR"},
            "queue": "VARCHAR", "queueName": "VARCHAR", "minMember": "BIGINT", "minResources": "MAP(VARCHAR, VARCHAR)",
            "template": {"spec": {"priorityClassName": "VARCHAR", "containers": [{"resources": {
                "requests": "MAP(VARCHAR, VARCHAR)", "limits": "MAP(VARCHAR, VARCHAR)"}}]}},
            "podSets": [{"count": "BIGINT", "minCount": "BIGINT", "template": {"spec": {"containers": [{"resources": {
                "requests": "MAP(VARCHAR, VARCHAR)", "limits": "MAP(VARCHAR, VARCHAR)"}}]}}}]},
        "status": {"startTime": "VARCHAR"}}') AS o
    FROM firsts
);

-- In a template, a limit stands for a request that is not given.
CREATE MACRO _templated(containers, resource) AS coalesce(list_sum([
    _quantity(coalesce(c.resources.requests[resource], c.resources.limits[resource])) FOR c IN containers
]), 0);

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
    SELECT namespace, root, row_number() OVER (PARTITION BY namespace, root.name ORDER BY min(seen_s), root.uid) AS nth
    FROM rooted
    GROUP BY namespace, root
)
SELECT uid, kind, namespace, namespace || '/' || root.name || CASE WHEN nth > 1 THEN '#' || nth ELSE '' END AS job,
    root.uid AS root_uid, root.kind AS root_kind, seen_s, born_s, listed, o
FROM rooted JOIN lives USING (namespace, root);

-- The job of each of them, for joining.
CREATE VIEW _theirs AS SELECT uid, job AS their_job, uid = root_uid AS is_root FROM _members;
