/*
summary: Through an upgrade, jobs keep their pods, their admissions and their place in line, and quota counts the same.
violation: an upgrade disturbed jobs or quotas
role: invariant
reads: [Job, Pod, ResourceQuota]
options: {within: duration}
needs_faults: true
*/
-- A new leader gets `within` to go through all that it finds. What it does in that time is part of the upgrade.
CREATE TABLE spans AS
SELECT fault, from_s, to_s AS done_s, lead(from_s, 1, 'inf') OVER (ORDER BY from_s) AS next_s,
    least(to_s + within_s(10), next_s, end_s()) AS to_s
FROM upgrades;

CREATE TABLE present AS
SELECT fault, job, u.from_s, u.done_s, u.to_s, u.next_s, coalesce(finished_s, 'inf') > u.done_s AS outlasts,
    finished_s IS NULL AS unfinished
FROM spans u JOIN jobs j ON submitted_s < u.done_s AND coalesce(finished_s, 'inf') > u.from_s
WHERE judged(job);

CREATE VIEW summary AS
SELECT count(*) AS examined, EXISTS (FROM faults WHERE disturbs(id, 'version')) AS applies
FROM present
WHERE outlasts;

-- Why a job may lose a pod, its admission or its place at that time, whatever is upgraded.
CREATE MACRO other_cause(of_job, when_s) AS CASE
    WHEN EXISTS (
        FROM (SELECT job, t_s FROM stops UNION ALL SELECT job, t_s FROM edits WHERE NOT cosmetic) e
        JOIN job_specs s USING (job)
        WHERE job = of_job AND e.t_s <= when_s + skew_s() AND (when_s <= e.t_s + least(grace_s, shutdown_s) + 10
            OR EXISTS (FROM outages o WHERE e.t_s BETWEEN o.from_s - 10 AND o.to_s AND when_s <= o.to_s + 10))
    ) THEN 'an operator had changed or deleted it'
    WHEN EXISTS (FROM disturbances d WHERE d.job = of_job AND when_s BETWEEN d.from_s AND d.to_s + 10)
        THEN 'another fault had reached its pods'
    WHEN EXISTS (
        FROM evictions e
        WHERE e.job = of_job AND grounds IS NOT NULL
            AND when_s BETWEEN e.t_s - skew_s() AND coalesce(e.released_s, end_s()) + skew_s()
    ) THEN 'it was preempted, which preemption_justified judges'
    WHEN EXISTS (FROM answers a WHERE a.job = of_job AND answer IN ('Retry', 'Rejected') AND a.t_s <= when_s + skew_s()
        AND NOT EXISTS (FROM reservations r WHERE r.job = of_job AND r.admitted_s BETWEEN a.t_s AND when_s))
        THEN 'an admission check had turned it away'
    WHEN EXISTS (
        FROM jobs j JOIN job_specs s USING (job)
        WHERE job = of_job AND when_s >= coalesce(admitted_s, submitted_s) + time_limit_s - 1 - skew_s()
    ) THEN 'it reached its time limit'
    WHEN EXISTS (
        FROM pods p JOIN job_specs s USING (job)
        WHERE job = of_job AND fails AND exit_code = 1 AND p.ended_s <= when_s + skew_s()
    ) THEN 'it was planned to fail'
END;

-- A pod that goes when its job has done all its work is none that the job needed.
CREATE TABLE lost_pods AS
SELECT fault, job, stopped_s AS t_s, 'lost its pod ' || pod AS problem, CASE
        WHEN j.load IS NULL THEN 'it is part of a service, which replaces pods as it scales'
        WHEN EXISTS (
            FROM reservations r WHERE r.job = p.job AND eviction = 'PodsReadyTimeout'
                AND stopped_s BETWEEN evicted_s - skew_s() AND coalesce(released_s, end_s()) + skew_s()
        ) THEN 'its pods were not ready in time'
    END AS excused
FROM present u JOIN pods p USING (job) JOIN jobs j USING (job)
WHERE stopped_s BETWEEN u.from_s AND u.to_s AND NOT succeeded
    AND (j.state = 'succeeded' AND j.finished_s <= stopped_s + skew_s()) IS NOT TRUE;

CREATE TABLE lost_admissions AS
SELECT fault, job, least(evicted_s, released_s) AS t_s, 'lost its admission' || coalesce(': ' || eviction, '') AS problem,
    CASE WHEN eviction = 'PodsReadyTimeout' AND NOT EXISTS (
        SELECT count(*) FROM pods p JOIN job_specs s USING (job)
        WHERE job = r.job AND p.started_s BETWEEN r.reserved_s - skew_s() AND u.from_s
        HAVING count(*) >= any_value(needed)
    ) THEN 'its pods were not ready in time' END AS excused
FROM present u JOIN reservations r USING (job) JOIN jobs j USING (job)
WHERE t_s BETWEEN u.from_s AND u.to_s AND ended_by IS DISTINCT FROM 'finish'
    AND (j.state = 'succeeded' AND j.finished_s <= t_s + skew_s()) IS NOT TRUE;

-- Each job's first wait. Timestamps are whole seconds, so only jobs a second apart have an order.
CREATE TABLE lined AS
SELECT job, account, hash(account, rank, shape, s.pods) AS kind, coalesce(reserved_s, w.admitted_s, bound_s) AS granted_s,
    least(granted_s, deactivated_s, j.finished_s, end_s()) AS until_s,
    least(created_s, submitted_s) AS first_s, greatest(created_s, submitted_s) AS last_s,
    job IN (SELECT job FROM edits WHERE NOT cosmetic AND job IS NOT NULL) AS edited
FROM jobs j JOIN job_specs s USING (job) JOIN workloads w USING (job)
LEFT JOIN (SELECT job, min(t_s) AS bound_s FROM grants GROUP BY job) USING (job)
WHERE judged(job) AND EXISTS (FROM spans);

-- Of the equal jobs that came at some time or later, the first to be let in. A line that has lost its order shows that
-- only as it moves, so this goes on until the next upgrade.
CREATE TABLE rivals AS
SELECT DISTINCT fault, kind, first_s, min(granted_s) OVER w AS passed_s, arg_min(job, granted_s) OVER w AS rival
FROM spans u JOIN lined ON granted_s BETWEEN u.from_s AND u.next_s
WHERE NOT edited
WINDOW w AS (PARTITION BY fault, kind ORDER BY first_s DESC);

CREATE TABLE lost_places AS
SELECT fault, job, min(t_s) AS t_s, 'was taken out of line' AS problem, NULL AS excused
FROM present u JOIN (
    SELECT job, deactivated_s AS t_s FROM workloads
    UNION ALL
    SELECT job, l.to_s FROM in_line l JOIN jobs j USING (job)
    WHERE coalesce(j.finished_s, 'inf') > l.to_s + skew_s() AND NOT EXISTS (
        FROM (SELECT job, t_s FROM grants UNION ALL SELECT job, from_s FROM admissions) g
        WHERE g.job = l.job AND abs(g.t_s - l.to_s) <= skew_s()
    ) AND NOT EXISTS (FROM in_line n WHERE n.job = l.job AND n.from_s = l.to_s)
) USING (job)
WHERE t_s BETWEEN from_s AND to_s AND job NOT IN (SELECT job FROM workloads WHERE out_of_retries)
GROUP BY fault, job
UNION ALL
SELECT fault, job, r.from_s, 'had its priority changed', NULL
FROM present u JOIN ranks r USING (job) JOIN ranks before USING (job)
WHERE r.from_s BETWEEN u.from_s AND u.to_s AND before.to_s = r.from_s AND before.from_s < u.from_s
    AND before.rank <> r.rank
UNION ALL
SELECT a.fault, job, passed_s, 'was passed by ' || rival || ', which came later',
    CASE
        WHEN account NOT IN (SELECT queue FROM queues GROUP BY queue HAVING bool_and(keeps_order))
            THEN 'its queue promises no order'
        WHEN edited THEN 'an operator had changed it, which can give it another place'
    END
FROM (FROM present JOIN lined USING (job)) a
ASOF JOIN rivals r ON r.fault = a.fault AND r.kind = a.kind AND a.last_s + 1 <= r.first_s
WHERE last_s < from_s AND passed_s + skew_s() < until_s;

-- What the scheduler reports must meet what is charged at some moment, before the upgrade and again after it.
-- At first the old leader's last report still stands, so only the later half of the new one's time counts.
CREATE TABLE books AS
WITH levels AS (
    SELECT quota, resource, flavor, t_s, lead(t_s, 1, 'inf') OVER w AS next_s, sum(sum(step)) OVER w AS charged
    FROM (
        SELECT quota, resource, flavor, unnest([from_s, to_s]) AS t_s, unnest([quantity, -quantity]) AS step FROM charges
        UNION ALL
        SELECT DISTINCT quota, resource, flavor, '-inf'::DOUBLE, 0 FROM limits
    )
    WHERE t_s IS NOT NULL AND EXISTS (FROM spans)
    GROUP BY quota, resource, flavor, t_s
    WINDOW w AS (PARTITION BY quota, resource, flavor ORDER BY t_s)
),
sides AS (
    SELECT fault, unnest([false, true]) AS later, unnest([from_s - within_s(10), (done_s + to_s) / 2]) AS from_s,
        unnest([from_s, to_s]) AS to_s
    FROM spans
),
reports AS (
    SELECT fault, later, l.quota, l.resource, l.flavor, l.from_rv, used, min(charged) AS least, max(charged) AS most
    FROM sides s
    JOIN limits l ON l.from_s <= s.to_s AND coalesce(l.to_s, 'inf') > s.from_s
    JOIN levels c ON c.quota = l.quota AND c.resource = l.resource AND c.flavor IS NOT DISTINCT FROM l.flavor
        AND c.t_s <= least(l.to_s, s.to_s) + skew_s() AND c.next_s >= greatest(l.from_s, s.from_s) - skew_s()
    WHERE used IS NOT NULL AND trait('reports_usage') AND layer <> 'scope'
    GROUP BY ALL
)
SELECT fault, quota, resource, flavor, arg_max(used, from_rv) FILTER (later) AS used,
    arg_max(most, from_rv) FILTER (later) AS charged,
    bool_or(NOT exceeds(used, most) AND NOT exceeds(least, used)) FILTER (NOT later) AS met_before,
    bool_or(NOT exceeds(used, most) AND NOT exceeds(least, used)) FILTER (later) AS met_after
FROM reports
GROUP BY ALL;

-- What a job of one size is charged when it is let in, by each version.
CREATE TABLE prices AS
WITH firsts AS (
    SELECT job, min(from_s) AS from_s FROM charges WHERE lasts_for = 'job' AND trait('reserves_quota') GROUP BY job
),
bills AS (
    SELECT job, f.from_s, list((resource, quantity) ORDER BY resource) AS bill
    FROM (
        SELECT job, resource, sum(quantity) AS quantity
        FROM charges JOIN firsts USING (job, from_s)
        WHERE lasts_for = 'job'
        GROUP BY ALL
    ) JOIN firsts f USING (job)
    GROUP BY job, f.from_s
)
SELECT fault, job, b.from_s AS t_s, account, shape, pods, b.from_s > u.done_s AS later, bill
FROM spans u JOIN bills b ON b.from_s < u.from_s OR b.from_s BETWEEN u.done_s AND u.next_s
JOIN job_specs s USING (job)
WHERE judged(job) AND min_pods = pods AND NOT mixed AND job NOT IN (SELECT job FROM edits WHERE job IS NOT NULL)
    AND (later OR b.from_s > (SELECT coalesce(max(done_s), '-inf') FROM spans last WHERE last.from_s < u.from_s));

CREATE MACRO requoted(a, b) AS CASE
    WHEN EXISTS (
        FROM faults f WHERE (disturbs(id, 'quota') OR disturbs(id, 'objects'))
            AND (f.injected_s BETWEEN a - skew_s() AND b OR f.healed_s BETWEEN a - skew_s() AND b)
    ) THEN 'an operator changed quotas or objects meanwhile'
    WHEN EXISTS (FROM class_windows w WHERE w.from_s BETWEEN a - skew_s() AND b OR w.to_s BETWEEN a - skew_s() AND b)
        THEN 'a window of a class opened or closed meanwhile'
END;

SELECT job AS what, fault, t_s, problem, coalesce(other_cause(job, t_s), excused) AS excused, NULL AS unjudged
FROM (FROM lost_pods UNION ALL FROM lost_admissions UNION ALL FROM lost_places)
UNION ALL
SELECT fault, fault, done_s, NULL, NULL, CASE WHEN bool_or(outlasts) THEN 'the run ended too soon after it'
    ELSE 'no job was there to run or wait through it' END
FROM spans u LEFT JOIN (SELECT fault, outlasts, unfinished FROM present) USING (fault)
GROUP BY fault, done_s
HAVING bool_or(outlasts) IS NOT TRUE OR (bool_or(unfinished) AND end_s() < done_s + within_s(10))
UNION ALL
SELECT quota, fault, done_s, format('reports {:g} of {} in use, where {:g} is charged', used, resource, charged),
    CASE WHEN NOT met_before THEN 'it was as far off before the upgrade' END,
    CASE WHEN to_s < done_s + within_s(10) THEN 'too little time followed the upgrade'
        WHEN is_saturated() THEN 'the machine was saturated'
        WHEN EXISTS (FROM outages o WHERE o.fault <> b.fault AND o.from_s < u.to_s AND o.to_s > done_s)
            THEN 'another fault hindered the scheduler'
    END
FROM books b JOIN spans u USING (fault)
WHERE NOT met_after
UNION ALL
SELECT a.quota, fault, u.to_s, 'has another limit of ' || a.resource, requoted(u.from_s, u.to_s), NULL
FROM spans u
JOIN limits a ON a.from_s <= u.from_s AND coalesce(a.to_s, 'inf') > u.from_s
LEFT JOIN limits b ON b.from_s <= u.to_s AND coalesce(b.to_s, 'inf') > u.to_s
    AND b.quota = a.quota AND b.resource = a.resource AND b.flavor IS NOT DISTINCT FROM a.flavor
WHERE b.quota IS NULL OR a.maximum IS DISTINCT FROM b.maximum OR a.nominal IS DISTINCT FROM b.nominal
UNION ALL
SELECT arg_min(job, t_s), fault, min(t_s), 'is charged otherwise than its like were before', CASE
        WHEN EXISTS (FROM edits e WHERE e.job IS NULL AND NOT cosmetic AND e.t_s <= min(p.t_s))
            THEN 'an operator had changed objects that may bear on it'
    END, NULL
FROM prices p JOIN (
    SELECT fault, account, shape, pods, list(DISTINCT bill) AS bills FROM prices WHERE NOT later GROUP BY ALL
) USING (fault, account, shape, pods)
WHERE later AND NOT list_contains(bills, bill)
GROUP BY fault, account, shape, pods
ORDER BY t_s, what;
