/*
summary: A gang has all the pods that it needs bound, or none, apart from a short time.
violation: part of a gang held GPUs without the rest
role: invariant
reads: [Job, Pod]
promise: gang
needs: [gangs]
options: {within: duration}
*/
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies
FROM jobs SEMI JOIN grants USING (job) LEFT JOIN job_objects USING (job)
WHERE (jobs.pods > 1 OR enlarged_s IS NOT NULL) AND judged(job)
    AND job NOT IN (SELECT job FROM job_specs WHERE templated AND least(needed, min_pods) = 1);

-- A scheduler that waits for pods to be ready gives a gang that long before it evicts it.
-- Another gives one that was whole, and has lost a pod, some time from that pod's exit to replace it.
CREATE MACRO allowed_s(exit_s) AS within_s(10) + coalesce(timer('pods_ready'), timer('broken_gang') + exit_s, 0);

-- A template may ask its scheduler for a smaller gang than it needs.
WITH gangs AS (
    FROM pods JOIN (SELECT job, least(needed, min_pods) AS needed FROM job_specs WHERE judged(job)) USING (job)
    WHERE needed > 1
),
steps AS (
    SELECT job, needed, bound_rv AS rv, bound_s AS t_s, 1 AS holding, 1 AS counted, NULL AS exit_s,
        false AS lost
    FROM gangs
    WHERE bound_rv <= coalesce(stopped_rv, bound_rv)
    UNION ALL
    SELECT job, needed, stopped_rv, stopped_s, -1, CASE WHEN succeeded THEN 0 ELSE -1 END,
        coalesce(ended_s, end_s()) - stopped_s, NOT (preempted OR succeeded)
    FROM gangs
    WHERE bound_rv <= stopped_rv
),
levels AS (
    SELECT job, needed, rv, t_s, exit_s, lost, holding AS step, sum(holding) OVER w AS bound,
        bound > 0 AND sum(counted) OVER w < needed AS short
    FROM steps
    WINDOW w AS (PARTITION BY job ORDER BY rv, holding DESC ROWS UNBOUNDED PRECEDING)
),
numbered AS (
    SELECT *, count_if(NOT short) OVER (PARTITION BY job ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING) AS nth,
        lead(t_s) OVER (PARTITION BY job ORDER BY rv, step DESC) AS next_s
    FROM levels
),
-- The pods that a gang had may stay when it is enlarged. More may be bound only if that makes it whole.
grown AS (
    SELECT job, count_if(stopped_s IS NULL OR succeeded) AS bound, any_value(minimum) AS minimum,
        min(bound_s) FILTER (nth > s.pods AND created_s > enlarged_s - skew_s() AND stopped_s IS NULL) AS since_s
    FROM (SELECT *, row_number() OVER (PARTITION BY job ORDER BY created_rv) AS nth FROM pods) p
    JOIN job_objects USING (job) JOIN job_specs s USING (job)
    WHERE enlarged_s IS NOT NULL AND bound_s IS NOT NULL AND judged(job)
    GROUP BY job
),
-- A scheduler that leaves a broken gang alone answers for it again once it binds or preempts part of it.
blamed AS (
    SELECT *, NOT trait('leaves_broken_gangs') OR job IN (SELECT job FROM job_objects WHERE restarts_whole) OR NOT lost
        AND t_s > skew_s()
        + coalesce(max(t_s) FILTER (lost) OVER (PARTITION BY job, nth), '-inf') AS blamed
    FROM numbered
    WHERE short
),
partial AS (
    SELECT job, max(bound)::BIGINT AS pods_bound, any_value(needed) AS pods_needed,
        coalesce(min(t_s) FILTER (blamed), min(t_s)) AS from_s,
        arg_max_null(next_s, (rv, -step)) AS to_s, arg_min_null(exit_s, (rv, -step)) AS exit_s,
        NOT bool_or(blamed) AS left_broken
    FROM blamed
    GROUP BY job, nth
    UNION ALL
    SELECT job, bound::BIGINT, minimum, since_s, NULL, NULL, false FROM grown WHERE bound < minimum
),
timed AS (
    SELECT *, undisturbed_s(p.job, [trait('decider'), trait('binder')] || creators, p.from_s,
        coalesce(p.to_s, end_s())) AS seconds
    FROM partial p JOIN (SELECT job, creators FROM job_specs) USING (job)
    WHERE coalesce(to_s - allowed_s(exit_s), end_s() - skew_s()) > from_s
)
SELECT job, pods_bound, pods_needed, from_s, to_s,
    CASE WHEN to_s IS NOT NULL THEN 'partly bound for too long'
        WHEN count_if(to_s IS NULL AND NOT left_broken AND seconds > allowed_s(exit_s)) OVER () > 1
            THEN 'deadlock: each gang waits for GPUs that another holds'
        ELSE 'partly bound to the end'
    END AS problem,
    CASE
        WHEN job IN (SELECT job FROM job_objects WHERE given_up > 0)
            THEN 'it gives up single pods, so it asks for no gang'
        WHEN job IN (SELECT job FROM stops WHERE orphaning) THEN 'an operator deleted the job and left its pods'
        WHEN left_broken THEN 'it was whole and lost a pod, and its scheduler evicts no such gang'
        WHEN to_s IS NOT NULL AND seconds <= allowed_s(exit_s) THEN 'a fault had reached its pods or its scheduler'
    END AS excused,
    CASE
        WHEN seconds <= allowed_s(exit_s) THEN 'it was partly bound when the run ended, too soon to tell'
        WHEN to_s IS NOT NULL AND is_saturated() THEN 'the machine was saturated'
    END AS unjudged
FROM timed
UNION ALL
-- With fewer it would be short, which is told above.
SELECT job, count(*), any_value(needed), e.t_s, NULL, 'preempted in part, though it asked to go whole',
    CASE WHEN undisturbed_s(NULL, [trait('binder')], e.t_s, e.t_s + within_s(10)) < within_s(10) - skew_s()
        THEN 'a fault had reached its pods or its scheduler'
    END, NULL
FROM evictions e JOIN gangs p USING (job)
WHERE preemption AND job IN (SELECT job FROM workloads WHERE evicted_whole)
    AND bound_s < e.t_s - skew_s() AND coalesce(stopped_s, end_s()) > e.t_s + within_s(10)
GROUP BY job, e.t_s
HAVING count(*) >= any_value(needed)
UNION ALL
SELECT job, r.pods, min_pods, reserved_s, released_s, 'admitted with fewer pods than its minimum', NULL, NULL
FROM reservations r JOIN job_specs USING (job)
WHERE r.pods < min_pods AND r.nth = 1 AND judged(job)
    AND NOT EXISTS (FROM job_objects o WHERE o.job = r.job AND fewest_pods = r.pods
        AND job IN (SELECT job FROM edits WHERE NOT cosmetic))
ORDER BY from_s, job;
