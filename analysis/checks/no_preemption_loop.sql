/*
summary: Preemptions lead somewhere. No two jobs take turns at evicting each other, and no job is evicted in vain.
violation: preemptions went round in a loop
role: invariant
reads: [Job, Pod]
promise: preemption
*/
-- Other people's work may take the same room again and again.
CREATE VIEW own AS FROM preemptions WHERE judged(job) AND (NOT is_shared() OR judged(preemptor));

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM own;

WITH pairs AS (SELECT job, preemptor, count(*) AS times, min(t_s) AS from_s, max(t_s) AS to_s
    FROM own GROUP BY ALL),
-- A job that starts for the first time or finishes is progress, and a fault changes what there is to decide.
progress AS (
    SELECT t_s, row_number() OVER (ORDER BY t_s) AS so_far
    FROM (
        SELECT unnest([started_s, finished_s]) AS t_s FROM jobs
        UNION
        SELECT unnest([injected_s, over_s]) FROM fault_targets
    )
    WHERE t_s IS NOT NULL
)
SELECT a.job, a.times, least(a.from_s, b.from_s) AS from_s, greatest(a.to_s, b.to_s) AS to_s,
    'it and ' || b.job || ' evicted each other' AS problem
FROM pairs a JOIN pairs b ON b.job = a.preemptor AND b.preemptor = a.job
WHERE a.job < b.job AND least(a.times, b.times) >= 3
UNION ALL
-- Each pod of a preempting gang may need a victim of its own, and find the same job again.
SELECT job, count(*), min(p.t_s), max(p.t_s), 'it was evicted again and again, while no job started or finished'
FROM own p ASOF LEFT JOIN progress g ON g.t_s <= p.t_s
GROUP BY job, g.so_far
HAVING count(*) >= 3 + CASE WHEN trait('has_queue') THEN 0 ELSE (SELECT max(pods) - 1 FROM jobs) END
ORDER BY from_s, job;
