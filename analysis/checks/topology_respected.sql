/*
summary: Pods get the model, rack, node or GPU domain that they asked for, and no node is assigned beyond its GPUs.
violation: work was placed where it should not be
role: invariant
reads: [Job, Pod, Node]
promise: topology
*/
CREATE TABLE placed AS
SELECT job, pod, node, bound_s, bound_rv, stopped_rv, models, topology, n.model,
    CASE topology WHEN 'rack' THEN coalesce(n.rack, 'no rack') ELSE node END AS domain
FROM _pods JOIN _job_specs USING (job) JOIN nodes n USING (node)
WHERE (len(models) > 0 OR topology IN ('rack', 'node') OR (topology IS NOT NULL AND _promised('devices')))
    -- Only a node's last labels are known.
    AND NOT _altered(job) AND node NOT IN (SELECT name FROM _edits WHERE kind = 'Node' AND verb = 'patch');

CREATE TABLE assigned AS FROM _assignments WHERE _judged(job);

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies FROM (SELECT job FROM placed UNION ALL SELECT job FROM assigned);

SELECT job, bound_s AS t_s,
    'pod ' || pod || ' is on ' || node || ', which has ' || coalesce(model, 'no GPUs') AS problem
FROM placed
WHERE len(models) > 0 AND NOT list_contains(models, coalesce(model, ''))
UNION ALL
-- Pods that have been told to stop no longer anchor their job.
SELECT job, min(t_s), 'it is in both ' || arg_min(domains, t_s)
FROM (
    SELECT a.job, a.bound_s AS t_s, b.domain || ' and ' || a.domain AS domains
    FROM placed a
    JOIN (SELECT job, domain, bound_rv, stopped_rv
        FROM placed QUALIFY count(DISTINCT domain) OVER (PARTITION BY job) > 1) b
        ON b.job = a.job AND b.domain <> a.domain AND b.bound_rv < a.bound_rv
        AND least(b.stopped_rv, a.stopped_rv, 2 ** 62) > a.bound_rv
    WHERE a.topology IN ('rack', 'node')
)
GROUP BY job
UNION ALL
SELECT job, min(allocated_s), 'the GPUs of ' || pod || ' span several ' || topology || ' domains'
FROM allocations JOIN devices USING (node, device) JOIN _job_specs USING (job)
WHERE topology IN ('numa', 'nvlink')
GROUP BY job, pod, claim, from_rv, topology
HAVING count(DISTINCT CASE topology WHEN 'numa' THEN numa ELSE nvlink END) > 1
UNION ALL
SELECT job, t_s, a.gpus || ' GPUs are assigned on ' || node || ', which has ' || n.gpus
FROM assigned a JOIN nodes n USING (node)
WHERE a.gpus > n.gpus
ORDER BY t_s, job;
