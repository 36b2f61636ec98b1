-- A stretch in which someone else's job asked to run and did not. Nothing else says that it was meant to.
CREATE VIEW _their_waits AS
WITH wants AS (
    SELECT p.job, m.born_s AS from_s, least(p.started_s, p.stopped_s, end_s()) AS to_s
    FROM _pods p JOIN _members m USING (uid)
    WHERE NOT (m.listed AND coalesce(least(p.started_s, p.stopped_s) = p.created_s, false))
    UNION ALL
    SELECT job, from_s, coalesce(to_s, end_s()) FROM _unadmitted WHERE contains(job, '/')
    UNION ALL
    -- A quota can keep a Job from getting any pod.
    SELECT job, j.resumed_s, least(p.created_s, j.succeeded_s, j.failed_s, j.deleted_s, j.suspended_s, end_s())
    FROM _job_objects j LEFT JOIN (SELECT job, min(created_s) AS created_s FROM _pods GROUP BY job) p USING (job)
    WHERE contains(job, '/') AND j.resumed_s IS NOT NULL
        -- One that had had pods before we looked did not wait until then.
        AND NOT (j.resumed_s < j.seen_s AND j.had_pods)
),
steps AS (
    -- The kinds come on different watches, so one want may end a little before the next begins.
    SELECT job, unnest([from_s, least(to_s + skew_s(), end_s())]) AS t_s, unnest([1, -1]) AS wanted, 0 AS whole, to_s
    FROM wants
    WHERE from_s < to_s
    UNION ALL
    SELECT job, unnest([from_s, coalesce(to_s, end_s())]), 0, unnest([1, -1]), NULL FROM _whole WHERE contains(job, '/')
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

/** waits: A stretch in which a job wanted to run, and did not run whole.
  job: Which.
  first: It had not run before.
  from_s, to_s: The stretch. `to_s` is NULL if the job never ran again.
  wait_s: Its length, or so far a lower bound.
*/
CREATE TABLE waits AS
WITH stretches AS (
    SELECT job, due_s AS from_s, started_s AS to_s, true AS first FROM jobs
    WHERE load IS NOT NULL AND (submitted_s IS NOT NULL OR state = 'refused')
    UNION ALL
    SELECT job, w.to_s, lead(w.from_s) OVER (PARTITION BY job ORDER BY w.from_rv), false
    FROM _whole w JOIN _job_specs s USING (job)
    -- Nothing replaces a bare pod, or one that was planned to fail, or that of a job that was stopped.
    WHERE s.load IS NOT NULL AND s.kind = 'Job' AND s.fails IS NOT TRUE
    QUALIFY w.to_s IS NOT NULL
        AND NOT EXISTS (FROM _stopped d WHERE d.job = s.job AND d.t_s <= w.to_s)
)
SELECT job, first, from_s, to_s, greatest(0, coalesce(to_s, finished_s, end_s()) - from_s) AS wait_s
FROM stretches JOIN jobs USING (job)
WHERE first OR to_s IS NOT NULL OR state <> 'succeeded'
UNION ALL
FROM _their_waits;

-- A stretch in which a pod or a job in line wanted GPUs, its tenant's quota had room, and the scheduler had none for it
-- or had left it unanswered. A pod that a ResourceQuota has no room for never gets that far.
CREATE TABLE _unplaced AS
WITH wanting AS (
    SELECT job, account, gpus, least(unschedulable_s, schedulable_s + skew_s()) AS from_s,
        least(bound_s, stopped_s, end_s()) AS to_s, getvariable('scheduler') = 'volcano' AS uncharged
    FROM _pods JOIN (SELECT job, account FROM _job_specs) USING (job)
    UNION ALL
    SELECT job, account, gpus, from_s + skew_s(), coalesce(to_s, end_s()), true
    FROM _in_line JOIN _job_specs USING (job)
    WHERE kind = 'Job' OR getvariable('scheduler') = 'kueue'
),
limited AS (FROM quotas WHERE quota IS NOT NULL)
SELECT job, gpus, greatest(w.from_s, q.from_s) AS from_s, least(w.to_s, q.to_s) AS to_s
FROM wanting w
LEFT JOIN limited q ON uncharged AND q.namespace = w.account AND q.from_s < w.to_s
    AND coalesce(q.to_s, end_s()) > w.from_s
WHERE gpus > 0 AND w.from_s < w.to_s AND coalesce(q.used + gpus <= q.quota, true);

-- Whether what has stood undone since `t_s` is stuck. In a run that was cut off while the cluster worked through a
-- backlog, it may only be slow.
CREATE MACRO _at_rest_since(t_s) AS _undisturbed_since(t_s)
    AND (getvariable('ended') = 'settled' OR NOT EXISTS (FROM _pods WHERE greatest(created_s, bound_s) > t_s));
