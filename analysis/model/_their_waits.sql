-- A stretch in which someone else's job asked to run and did not. Nothing else says that it was meant to.
CREATE VIEW _their_waits AS
WITH wants AS (
    SELECT p.job, m.born_s AS from_s, least(p.started_s, p.stopped_s, end_s()) AS to_s
    FROM pods p JOIN _members m USING (uid)
    WHERE NOT (m.listed AND coalesce(least(p.started_s, p.stopped_s) = p.created_s, false))
    UNION ALL
    SELECT job, from_s, coalesce(to_s, end_s()) FROM _unadmitted WHERE contains(job, '/')
    UNION ALL
    -- A quota can keep a Job from getting any pod.
    SELECT job, j.resumed_s, least(p.created_s, j.succeeded_s, j.failed_s, j.deleted_s, j.suspended_s, end_s())
    FROM job_objects j LEFT JOIN (SELECT job, min(created_s) AS created_s FROM pods GROUP BY job) p USING (job)
    WHERE contains(job, '/')
        -- One that had had pods before we looked did not wait until then.
        AND NOT (j.resumed_s < j.seen_s AND j.had_pods)
),
steps AS (
    -- The kinds come on different watches, so one want may end a little before the next begins.
    SELECT job, unnest([from_s, least(to_s + skew_s(), end_s())]) AS t_s, unnest([1, -1]) AS wanted, 0 AS whole, to_s
    FROM wants
    WHERE from_s < to_s
    UNION ALL
    SELECT job, unnest([from_s, coalesce(to_s, end_s())]), 0, unnest([1, -1]), NULL FROM job_runs
        WHERE contains(job, '/')
),
levels AS (
    SELECT job, t_s, lead(t_s) OVER w AS next_s, sum(sum(wanted)) OVER w > 0 AND sum(sum(whole)) OVER w = 0 AS waiting,
        max(max(to_s)) OVER w AS wanted_until_s
    FROM steps
    GROUP BY job, t_s
    WINDOW w AS (PARTITION BY job ORDER BY t_s)
),
stretches AS (
    SELECT job, min(t_s) AS from_s, least(max(next_s), max(wanted_until_s)) AS until_s
    FROM (SELECT *, count_if(NOT waiting) OVER (PARTITION BY job ORDER BY t_s) AS nth FROM levels)
    WHERE waiting
    GROUP BY job, nth
    HAVING from_s < until_s
)
SELECT job, row_number() OVER (PARTITION BY job ORDER BY from_s) = 1 AND from_s < coalesce(started_s, 'inf') AS first,
    from_s, CASE WHEN until_s < end_s() THEN until_s END AS to_s, until_s - from_s AS wait_s
FROM stretches JOIN jobs USING (job);
