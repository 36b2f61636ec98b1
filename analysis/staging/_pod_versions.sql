-- Each version of a pod in which its spec may be new. Lifting a gate can narrow its nodes, and it can be resized.
CREATE TABLE _pod_versions AS
WITH parsed AS (
    SELECT t_s, rv, type, listed, namespace, name, uid, object, from_json(object, '{"spec": "JSON", "metadata": {
        "labels": {"stormgpu.io/job": "VARCHAR"}, "annotations": {"batch.kubernetes.io/job-completion-index": "BIGINT"},
        "ownerReferences": [{"kind": "VARCHAR", "name": "VARCHAR", "uid": "VARCHAR"}]}}') AS o
    FROM _objects('', 'Pod')
    WHERE type = 'ADDED' OR NOT (contains(object, '"generation":1,') OR contains(object, '"deletionTimestamp"'))
),
named AS (
    SELECT *, o.metadata.ownerReferences[1] AS owner, _pod_spec(o.spec) AS spec, CASE WHEN _owned(namespace, name)
        THEN coalesce(o.metadata.labels['stormgpu.io/job'],
            CASE (owner).kind WHEN 'Job' THEN _job_name(namespace, (owner).name) END)
    END AS label
    FROM parsed
)
SELECT t_s, rv, listed, namespace, name, uid, job, owner.uid AS owner_uid,
    o.metadata.annotations['batch.kubernetes.io/job-completion-index'] AS index, _shape(namespace, spec) AS shape, spec,
    -- Kept for a pod that is of no planned job.
    CASE WHEN type = 'ADDED' AND job IS NULL THEN object END AS object
FROM named LEFT JOIN (SELECT job FROM _plan_jobs) ON job = label;
