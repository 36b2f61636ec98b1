/*
summary: Pods get the nodes, rack or GPU domain that they asked for, and no node is assigned beyond its GPUs.
violation: work was placed where it should not be
role: invariant
reads: [Job, Pod, Node]
promise: topology
*/
CREATE TABLE placed AS
SELECT job, pod, node, bound_s, bound_rv, stopped_rv, created_rv, topology, node_terms
FROM pods p JOIN job_specs USING (job) JOIN shapes s ON s.shape = p.shape
WHERE node IS NOT NULL AND judged(job)
    AND (len(node_terms[1]) > 0 OR topology IN ('rack', 'node') OR (topology IS NOT NULL AND promised('devices')));

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies
FROM (SELECT job FROM placed UNION ALL SELECT DISTINCT job FROM assignments WHERE judged(job));

-- A node's labels count as they were around the binding.
WITH seen AS (
    SELECT job, pod, p.node, bound_s, bound_rv, stopped_rv, topology,
        bool_or(selects_node(node_terms, p.node, labels)) OR any_value(created_rv) = bound_rv AS selected,
        arg_max(model_of(labels), from_s) AS model,
        list(CASE topology WHEN 'rack' THEN coalesce(labels['stormgpu.io/rack'], 'no rack') ELSE p.node END
            ORDER BY from_s) AS domains,
        min(from_s) AS labelled_s
    FROM placed p JOIN node_settings n ON n.node = p.node AND from_s <= bound_s + skew_s()
        AND coalesce(to_s, 'inf') >= bound_s - skew_s()
    GROUP BY job, pod, p.node, bound_s, bound_rv, stopped_rv, topology
),
totals AS (
    SELECT any_value(job) FILTER (step > 0) AS job, node, max(t_s) AS t_s,
        sum(sum(step)) OVER (PARTITION BY node ORDER BY rv)::BIGINT AS gpus
    FROM (SELECT job, node, from_s AS t_s, unnest([from_rv, until_rv]) AS rv, unnest([gpus, -gpus]) AS step
        FROM assignments)
    WHERE rv IS NOT NULL
    GROUP BY node, rv
    QUALIFY sum(step) > 0
)
SELECT job, bound_s AS t_s, 'pod ' || pod || ' is on ' || node || ', which has ' || coalesce(model, 'no GPUs')
    || ' and does not match its selector'
        AS problem, deaf_to('nodes', labelled_s, bound_s) AS excused
FROM seen
WHERE NOT selected
UNION ALL
-- Pods that have been told to stop no longer anchor their job.
SELECT a.job, min(a.bound_s), 'it is in both ' || arg_min(b.domains[-1] || ' and ' || a.domains[-1], a.bound_s),
    CASE WHEN bool_and(EXISTS (FROM edits e
        WHERE e.kind = 'Node' AND e.name = b.node AND e.t_s BETWEEN b.bound_s AND a.bound_s))
        THEN 'an operator had changed the node of its first pod' END
FROM seen a
JOIN (FROM seen QUALIFY count(DISTINCT domains[-1]) OVER (PARTITION BY job) > 1) b
    ON b.job = a.job AND NOT list_has_any(a.domains, b.domains) AND b.bound_rv < a.bound_rv
    AND least(b.stopped_rv, a.stopped_rv, 2 ** 62) > a.bound_rv
WHERE a.topology IN ('rack', 'node')
GROUP BY a.job
UNION ALL
SELECT job, min(allocated_s), 'the GPUs of ' || pod || ' span several ' || topology || ' domains', NULL
FROM allocations JOIN devices USING (node, device) JOIN job_specs USING (job)
WHERE topology IN ('numa', 'nvlink')
GROUP BY job, pod, claim, from_rv, topology
HAVING count(DISTINCT CASE topology WHEN 'numa' THEN numa ELSE nvlink END) > 1
UNION ALL
SELECT job, t_s, a.gpus || ' GPUs are assigned on ' || node || ', which has ' || n.gpus, NULL
FROM totals a JOIN nodes n USING (node)
WHERE a.gpus > n.gpus AND judged(job)
ORDER BY t_s, job;
