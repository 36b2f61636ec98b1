/*
summary: Runs of one plan make the same decisions.
violation: the runs decided differently
role: repeats
reads: [Job, Pod]
limits: [ran, order, preempted, placement, shape]
unit: share
higher_is_better: true
limit_optional: true
*/
-- One run's decisions, in order. Pods' names are random, so a job's bindings are numbered, and so are its victims.
WITH bound AS (
    SELECT *, row_number() OVER (PARTITION BY job ORDER BY bound_rv) AS nth FROM pods WHERE bound_rv IS NOT NULL
),
made AS (
    SELECT 'bound' AS action, job, nth, node, bound_s AS t_s, bound_rv AS rv FROM bound
    UNION ALL
    SELECT 'preempted', job, row_number() OVER (PARTITION BY job ORDER BY deleting_rv), node, deleting_s, deleting_rv
    FROM bound
    WHERE preempted
)
SELECT action, job, nth, node, d.t_s, j.started_s IS NOT NULL AS ran,
    concat_ws('/', n.model, n.gpus, n.cpu_milli, n.memory_bytes, n.max_pods) AS node_type,
    concat_ws('/', s.rank, s.gpus // s.pods, s.cpu_milli, s.memory_bytes) AS size
FROM made d JOIN jobs j USING (job) JOIN job_specs s USING (job) LEFT JOIN nodes n USING (node)
ORDER BY rv;
