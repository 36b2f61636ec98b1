-- The objects of jobs that are in no plan, each as it was first seen. In the lab, manifests can bring such jobs.
CREATE TABLE _strangers AS
WITH firsts AS (
    SELECT uid, arg_min(kind, kind = 'Owner') AS kind, any_value(namespace) AS namespace, any_value(name) AS name, min(t_s) AS seen_s,
        arg_min(listed, (kind = 'Owner', t_s)) AS listed, arg_min(object, (kind = 'Owner', t_s)) AS object
    FROM (
        SELECT uid, kind, namespace, name, t_s, listed, object
        FROM _capture_events
        WHERE getvariable('may_have_strangers') AND t_s <= end_s()
            AND (kind IN ('Job', 'Workload', 'PodGroup', 'Owner') OR is_operated(kind))
            AND type = 'ADDED' AND (NOT _owned(namespace, name) OR _job_name(namespace, CASE
                WHEN is_operated(object ->> '$.metadata.ownerReferences[0].kind')
                    THEN object ->> '$.metadata.ownerReferences[0].name'
                WHEN kind = 'Job' OR is_operated(kind) THEN name
                WHEN (object ->> '$.metadata.ownerReferences[0].kind') = 'Job'
                    THEN object ->> '$.metadata.ownerReferences[0].name'
            END) NOT IN (SELECT job FROM _plan_jobs))
        UNION ALL
        SELECT uid, 'Pod', namespace, name, t_s, listed, object FROM _pod_events WHERE object IS NOT NULL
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
        "spec": {"priority": "BIGINT", "priorityClassName": "VARCHAR"}, "status": {"startTime": "VARCHAR"}}') AS o
    FROM firsts
);
