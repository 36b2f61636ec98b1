/*
summary: No job is given GPUs while one of higher priority, that needs no more, has long been waiting in its queue.
violation: jobs went ahead of higher ones that would have fitted in their place
role: invariant
needs: [priorities]
reads: [Job, Pod]
promise: priority_order
options: {within: duration}
*/
-- Without queues there is one line for all. Unasked, a queue is held to this only if it promises to keep order.
-- A job whose priority changed counts by the one that is kinder to the scheduler.
CREATE TABLE sized AS
SELECT job, CASE WHEN trait('has_queue') THEN account ELSE '' END AS queue, tenant, priority,
    coalesce(lowest, s.rank) AS rank, coalesce(highest, s.rank) AS highest, needed, shape, topology
FROM job_specs s LEFT JOIN (SELECT job, min(rank) AS lowest, max(rank) AS highest FROM ranks GROUP BY job) USING (job)
WHERE load IS NOT NULL AND (NOT promised('priority_order')
    OR account NOT IN (SELECT queue FROM queues WHERE NOT keeps_order));

CREATE TABLE contests AS
WITH waiting AS (
    -- Where gangs are bound whole, nothing is promised of jobs that have not been let in, which have no pods.
    SELECT job, from_s, coalesce(to_s, end_s()) AS to_s FROM in_line WHERE trait('reserves_quota') OR is_named()
    UNION ALL
    -- A pod that has preempted waits for room of its own.
    SELECT job, schedulable_s, least(bound_s, stopped_s, end_s()) FROM pods
    WHERE NOT trait('reserves_quota') AND schedulable_s IS NOT NULL AND nominated_s IS NULL
),
-- Of all jobs of one class that had begun to wait by some time, the one that waited on the longest.
longest AS (
    SELECT hash(queue, rank, needed, shape, topology) AS class, from_s, max(to_s) OVER w AS until_s,
        arg_max(job, to_s) OVER w AS other, queue, rank
    FROM waiting JOIN sized USING (job)
    WINDOW w AS (PARTITION BY queue, rank, needed, shape, topology ORDER BY from_s)
),
pairs AS (
    SELECT g.job, g.t_s, class, s.rank
    FROM (SELECT DISTINCT job, t_s FROM grants) g JOIN sized s USING (job)
    JOIN (SELECT DISTINCT class, queue, rank FROM longest) c ON c.queue = s.queue AND c.rank <> s.rank
)
SELECT p.job, p.t_s, l.other
FROM pairs p ASOF JOIN longest l ON l.class = p.class AND l.from_s <= p.t_s - within_s(5)
WHERE l.until_s > p.t_s + skew_s() OR (l.until_s >= p.t_s AND l.rank < p.rank);

CREATE VIEW summary AS SELECT count(DISTINCT job) AS examined, count(*) > 0 AS applies FROM contests;

WITH passings AS (
    SELECT c.*, low.priority, high.priority AS its_priority, CASE
            -- A scheduler that is cut off, slowed or just elected works from old news.
            WHEN EXISTS (
                FROM outages o WHERE list_contains(components, trait('decider'))
                    AND c.t_s BETWEEN o.from_s AND over_s + within_s(5)
            ) THEN 'a fault had just hindered the scheduler'
            WHEN EXISTS (
                FROM fault_targets h
                WHERE disturbs(h.id, 'quota') AND target = high.tenant
                    AND (c.t_s BETWEEN injected_s AND injected_s + within_s(5)
                        OR c.t_s BETWEEN healed_s AND over_s + within_s(5))
            ) THEN 'its queue had just been changed'
        END AS excuse
    FROM contests c JOIN sized low ON low.job = c.job JOIN sized high ON high.job = c.other
    JOIN shapes a ON a.shape = low.shape JOIN shapes b ON b.shape = high.shape
    WHERE high.rank > low.highest AND high.needed <= low.needed AND high.topology IS NULL AND b.unfollowed IS NULL
        AND NOT EXISTS (
            FROM demands h LEFT JOIN demands l ON l.shape = a.shape AND l.resource = h.resource
            WHERE h.shape = b.shape AND exceeds(h.quantity, coalesce(l.quantity, 0))
        )
        -- It could have used every node that the lower one could.
        AND (a.placement = b.placement OR NOT EXISTS (
            FROM nodes n
            WHERE selects_node(a.node_terms, n.node, n.labels) AND NOT selects_node(b.node_terms, n.node, n.labels)
        ) AND list_has_all(b.tolerations, a.tolerations))
)
SELECT job, priority, min(t_s) AS t_s, arg_min(other, t_s) AS passed, arg_min(its_priority, t_s) AS its_priority,
    excuse AS excused
FROM passings
GROUP BY job, priority, excuse
ORDER BY t_s, job;
