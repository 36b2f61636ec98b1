/*
summary: A gang has all the pods that it needs bound, or none, apart from a short time.
violation: part of a gang held GPUs without the rest
role: invariant
reads: [Job, Pod]
promise: gang
options: {within: duration}
*/
-- waitForPodsReady gives a gang its timeout before it evicts it.
SET VARIABLE allowed_s = coalesce(CAST(_option('within') AS DOUBLE), 10) + coalesce(timer('pods_ready'), 0);

CREATE TABLE partial AS
WITH gangs AS (
    FROM _pods JOIN (SELECT job, needed FROM _job_specs WHERE needed > 1 AND _judged(job)) USING (job)
    -- Whoever gives up single pods, or leaves a job's pods to themselves, has asked for no gang.
    WHERE job NOT IN (SELECT job FROM _job_objects WHERE given_up > 0 UNION SELECT job FROM _stopped WHERE orphaning)
),
steps AS (
    SELECT job, needed, bound_rv AS rv, bound_s AS t_s, 1 AS holding, 1 AS counted FROM gangs
    WHERE bound_rv <= coalesce(stopped_rv, bound_rv)
    UNION ALL
    SELECT job, needed, stopped_rv, stopped_s, -1, CASE WHEN succeeded THEN 0 ELSE -1 END FROM gangs
    WHERE bound_rv <= stopped_rv
),
levels AS (
    SELECT job, needed, rv, t_s, holding AS step, sum(holding) OVER w AS bound,
        bound > 0 AND sum(counted) OVER w < needed AS short
    FROM steps
    WINDOW w AS (PARTITION BY job ORDER BY rv, holding DESC ROWS UNBOUNDED PRECEDING)
),
numbered AS (
    SELECT *, count_if(NOT short) OVER (PARTITION BY job ORDER BY rv, step DESC ROWS UNBOUNDED PRECEDING) AS nth,
        lead(t_s) OVER (PARTITION BY job ORDER BY rv, step DESC) AS next_s
    FROM levels
),
stretches AS (
    SELECT job, CAST(max(bound) AS BIGINT) AS pods_bound, any_value(needed) AS pods_needed, min(t_s) AS from_s,
        arg_max_null(next_s, (rv, -step)) AS to_s
    FROM numbered
    WHERE short
    GROUP BY job, nth
)
SELECT *, _undisturbed_s(s.from_s, coalesce(s.to_s, end_s())) AS seconds
FROM stretches s;

-- The pods that a gang had may stay when it is enlarged. More may be bound only if that makes it whole.
INSERT INTO partial
WITH grown AS (
    SELECT job, any_value(needed) AS needed, count_if(stopped_s IS NULL OR succeeded) AS bound,
        min(bound_s) FILTER (created_s > e.t_s - skew_s() AND created_rv > old_rv AND stopped_s IS NULL) AS since_s
    FROM _enlarged e JOIN _pods USING (job)
    JOIN (SELECT job, list(created_rv ORDER BY created_rv)[any_value(pods)] AS old_rv
        FROM _pods JOIN _job_specs USING (job) WHERE _altered(job) GROUP BY job) USING (job)
    WHERE bound_s IS NOT NULL
    GROUP BY job
)
SELECT job, bound, needed, since_s, NULL, _undisturbed_s(since_s, end_s())
FROM grown
WHERE bound < needed AND since_s IS NOT NULL;

CREATE TABLE summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies,
    (
        SELECT count(*) || ' gangs were partly bound when the run ended, too soon to tell'
        FROM partial
        WHERE to_s IS NULL AND from_s + skew_s() < end_s()
        HAVING count(*) > 0
    ) AS doubt
FROM jobs SEMI JOIN _grants USING (job)
WHERE (pods > 1 AND _judged(job)) OR job IN (SELECT job FROM _enlarged);

SELECT job, coalesce(pods_bound, 0) AS pods_bound, pods_needed, from_s, to_s,
    CASE WHEN to_s IS NOT NULL THEN 'partly bound for too long'
        WHEN count_if(to_s IS NULL) OVER () > 1 THEN 'deadlock: each gang waits for GPUs that another holds'
        ELSE 'partly bound to the end'
    END AS problem
FROM partial
WHERE seconds > getvariable('allowed_s')
UNION ALL
SELECT job, r.pods, needed, reserved_s, released_s, 'admitted with fewer pods than its minimum'
FROM reservations r JOIN _job_specs USING (job)
WHERE r.pods < needed AND r.nth = 1 AND _judged(job)
ORDER BY from_s, job;
