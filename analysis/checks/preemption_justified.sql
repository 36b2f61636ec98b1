/*
summary: Every victim of a preemption was eligible, and its preemptor then gets its room.
violation: jobs were preempted without cause
role: invariant
reads: [Job, Pod, Event]
promise: preemption
options: {within: duration}
*/
CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM evictions
    WHERE preemption AND judged(job);

-- A priority that changed around that time counts as whichever suits the scheduler.
CREATE MACRO ranked(of_job, t) AS
    (SELECT [min(rank), max(rank)] FROM ranks r WHERE r.job = of_job AND r.from_s <= t + skew_s() AND r.to_s >= t - 10);

CREATE TABLE cases AS
SELECT e.*, v.account, w.account AS preemptor_account, coalesce(ranked(e.job, e.t_s)[1], v.rank) AS rank,
    coalesce(ranked(e.preemptor, e.t_s)[2], w.rank) AS preemptor_rank,
    -- It may need several victims, and waits for the slowest.
    max(greatest(e.t_s + v.grace_s, released_s)) OVER (
        PARTITION BY preemptor ORDER BY e.t_s RANGE BETWEEN 10 PRECEDING AND 10 FOLLOWING) + within_s(10) + skew_s()
            AS due_s
FROM evictions e JOIN job_specs v USING (job) LEFT JOIN job_specs w ON w.job = e.preemptor
WHERE preemption AND judged(e.job);

-- Where the preemptor is not named, some pod must have been waiting that had the right. A victim is told some time
-- after it was chosen.
WITH waited AS (
    SELECT account, r.rank, schedulable_s - skew_s() AS from_s,
        max(least(bound_s, stopped_s, end_s()) + 10) OVER (PARTITION BY account, r.rank ORDER BY schedulable_s) AS to_s
    FROM pods JOIN job_specs USING (job) JOIN ranks r USING (job)
    WHERE schedulable_s <= r.to_s AND least(bound_s, stopped_s, end_s()) >= r.from_s
),
rivals AS (
    SELECT t_s, k.account, k.rank
    FROM (FROM (SELECT DISTINCT t_s FROM cases WHERE preemptor IS NULL)
        CROSS JOIN (SELECT DISTINCT account, rank FROM waited)) k
    ASOF JOIN waited w ON w.account = k.account AND w.rank = k.rank AND w.from_s <= k.t_s
    WHERE k.t_s <= w.to_s
),
lent AS (
    SELECT queue, from_s, max(to_s) OVER (PARTITION BY queue ORDER BY from_s) AS to_s FROM borrowings
),
judged_cases AS (
    SELECT c.*, CASE
            WHEN protected THEN 'it could not be preempted'
            WHEN preemptor IS NULL AND pod_uid IS NOT NULL AND NOT EXISTS (
                FROM rivals w
                WHERE w.t_s = c.t_s AND CASE
                    WHEN grounds = 'move' THEN true
                    WHEN grounds = 'priority' THEN w.rank > c.rank
                    WHEN w.account = c.account THEN w.rank > c.rank AND grounds IS DISTINCT FROM 'borrowing'
                    ELSE grounds IS DISTINCT FROM 'priority in queue'
                END
            ) THEN 'no job was waiting that could evict it'
            WHEN starts_with(grounds, 'priority')
                AND rank >= preemptor_rank + (grounds = 'priority in queue' AND EXISTS (
                FROM queues q
                WHERE q.queue = c.account AND evicts_equals AND q.from_s <= c.t_s + skew_s()
                    AND coalesce(q.to_s, 'inf') >= c.t_s - 10
            ))::INT THEN 'its priority was not lower'
            WHEN grounds = 'priority in queue' AND account <> preemptor_account THEN 'it was in another queue'
            WHEN ends_with(grounds, 'borrowing') AND coalesce(b.to_s < c.t_s - 10, true)
                THEN 'its queue was not borrowing'
            WHEN preemptor IS NOT NULL AND coalesce(g.t_s > due_s,
                due_s < end_s() OR (ended() = 'settled' AND c.t_s + skew_s() < end_s()))
                THEN CASE WHEN g.t_s IS NULL
                    THEN 'its preemptor never got the GPUs' ELSE 'its preemptor got the GPUs too late' END
        END AS problem
    FROM cases c
    ASOF LEFT JOIN lent b ON b.queue = c.account AND b.from_s <= c.t_s
    ASOF LEFT JOIN grants g ON g.job = c.preemptor AND g.t_s >= c.t_s - skew_s()
)
SELECT job AS victim, t_s, preemptor, reason, problem,
    CASE
        -- A scheduler hears of an end after it, and counts a grant before it has written it.
        WHEN problem = 'its queue was not borrowing' AND EXISTS (
            FROM (
                SELECT resource, flavor, sum(quantity) AS held
                FROM (
                    SELECT charged, resource, flavor, max(quantity) AS quantity FROM charges h
                    WHERE h.account = c.account AND h.from_s <= c.t_s + skew_s()
                        AND coalesce(h.to_s, 'inf') >= c.t_s - skew_s()
                    GROUP BY charged, resource, flavor
                )
                GROUP BY resource, flavor
            ) JOIN limits l USING (resource, flavor)
            WHERE l.account = c.account AND l.from_s <= c.t_s AND coalesce(l.to_s, 'inf') > c.t_s
                AND exceeds(held, nominal)
        ) THEN 'its queue was borrowing, counting what ended or began at that moment'
        WHEN NOT judged(preemptor) THEN 'it made room for someone else''s job'
        WHEN NOT starts_with(problem, 'its preemptor') THEN CASE WHEN EXISTS (
            FROM outages o WHERE list_contains(components, trait('decider')) AND c.t_s BETWEEN o.from_s AND deaf_until_s
        ) AND (preemptor IS NULL OR contains(problem, 'borrowing'))
            THEN 'a fault kept the scheduler from hearing news' END
        WHEN EXISTS (
            FROM grants g JOIN job_specs s USING (job)
            WHERE g.t_s BETWEEN c.t_s - skew_s() AND due_s AND g.job NOT IN (c.job, c.preemptor)
                AND (s.rank >= preemptor_rank
                    OR (trait('has_queue') AND s.account NOT IN (c.account, preemptor_account)))
                AND (EXISTS (FROM pods a JOIN pods b USING (node) WHERE a.uid = c.pod_uid AND b.job = g.job)
                    OR (c.pod_uid IS NULL AND EXISTS (
                        FROM queues a JOIN queues b USING (pool) WHERE a.queue = c.account AND b.queue = s.account
                    )))
        ) THEN 'the room went to an equal or better claim'
        WHEN EXISTS (FROM jobs j WHERE j.job = c.preemptor AND finished_s <= c.due_s) THEN 'its preemptor ended first'
        WHEN EXISTS (
            FROM disturbances d
            WHERE d.to_s >= c.t_s AND d.from_s <= due_s
                AND (d.job IN (c.job, c.preemptor) OR list_contains(components, trait('decider')))
        ) OR EXISTS (
            FROM pods p JOIN node_states n USING (node)
            WHERE p.uid = c.pod_uid AND n.from_s BETWEEN c.t_s - skew_s() AND due_s AND n.from_s > start_s()
        ) THEN 'a fault or a change reached the room or the scheduler first'
        WHEN EXISTS (
            FROM fault_targets h LEFT JOIN edits e ON e.t_s = injected_s JOIN job_specs s ON s.job = c.preemptor
            WHERE h.component = 'operator' AND injected_s BETWEEN c.t_s - skew_s() AND due_s AND cosmetic IS NOT TRUE
                AND (coalesce(e.tenant, e.name, target) IN (s.tenant, s.job)
                    OR e.kind IN ('Cohort', 'ResourceFlavor', 'Node'))
        ) THEN 'an operator changed its preemptor, or that one''s quota'
    END AS excused,
    CASE WHEN ends_with(problem, 'too late') AND is_saturated() THEN 'the machine was saturated' END AS unjudged
FROM judged_cases c
WHERE problem IS NOT NULL
ORDER BY t_s, victim;
