-- The pod sets that jobs declare: to their queue, or in their own object as it was first seen.
CREATE TABLE _templates AS
WITH declared AS (
    SELECT job, true AS queued, namespace, name, pods, spec FROM _queued_sets
    UNION ALL
    SELECT job, false, namespace, unnest(templates, max_depth := 2)
    FROM (
        SELECT coalesce(their_job, _job_name(namespace, name)) AS job, namespace, templates
        FROM (SELECT DISTINCT ON (uid) * FROM _job_events WHERE templates IS NOT NULL ORDER BY rv)
        LEFT JOIN _theirs USING (uid)
        WHERE is_root IS NOT FALSE
        QUALIFY row_number() OVER (PARTITION BY job ORDER BY rv DESC) = 1
    )
)
SELECT *, _shape(namespace, spec) AS shape
    FROM (SELECT * REPLACE (_pod_spec(spec) AS spec) FROM declared WHERE spec IS NOT NULL);
