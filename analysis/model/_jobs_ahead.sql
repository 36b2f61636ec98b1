-- The slices of waits in which there was room, and another job came first.
CREATE VIEW _jobs_ahead AS
WITH open AS MATERIALIZED (
    FROM _wait_slices ANTI JOIN _full_quotas USING (id) ANTI JOIN _full_nodes USING (id)
    WHERE NOT passed_over AND (kept_out OR unbound IS NOT NULL)
),
-- A queue that reserves in order tries only its first job. Of those that came in one second, any may be that.
heads AS (
    SELECT account, t_s, arg_min(job, (to_s, from_s)) AS holder
    FROM (
        SELECT i.account, t_s, l.job, l.from_s, coalesce(l.to_s, 'inf') AS to_s, coalesce(r.rank, 0) AS rank
        FROM (SELECT DISTINCT account, t_s FROM open WHERE kept_out AND trait('reserves_quota')) i
        JOIN queues q ON q.queue = i.account AND keeps_order AND q.from_s <= t_s AND coalesce(q.to_s > t_s, true)
        JOIN (FROM in_line JOIN (SELECT job, account FROM job_specs) USING (job)) l
            ON l.account = i.account AND l.from_s <= t_s AND coalesce(l.to_s, 'inf') > t_s
        LEFT JOIN ranks r ON r.job = l.job AND r.from_s <= t_s AND r.to_s > t_s
        QUALIFY coalesce(r.rank, 0) = max(coalesce(r.rank, 0)) OVER (PARTITION BY i.account, t_s)
            AND l.from_s < 1 + min(l.from_s) OVER (PARTITION BY i.account, t_s, coalesce(r.rank, 0))
    )
    GROUP BY ALL
),
unready AS (
    SELECT t_s, arg_min(job, a.from_s) AS holder
    FROM (SELECT DISTINCT t_s FROM open WHERE kept_out AND timer('pods_ready') IS NOT NULL)
    CROSS JOIN admissions a JOIN waits w USING (job)
    WHERE t_s >= greatest(a.from_s, w.from_s) AND t_s < least(a.to_s, w.from_s + wait_s)
    GROUP BY t_s
),
served AS (
    SELECT job AS holder, t_s AS granted_s, rank AS its_rank, due_s AS its_due_s
    FROM grants JOIN (SELECT job, rank FROM job_specs) USING (job) JOIN (SELECT job, due_s FROM jobs) USING (job)
),
found AS (
    SELECT id, job, holder, 1 AS nth, 'its queue is strictly in order, and that job was first in it' AS detail
    FROM open JOIN heads USING (account, t_s)
    UNION ALL
    SELECT id, job, holder, 2, 'nothing is admitted until that job runs' FROM open JOIN unready USING (t_s) WHERE kept_out
    UNION ALL
    SELECT id, job, holder, 3, 'the scheduler was serving jobs that came earlier or rank higher'
    FROM open ASOF JOIN served ON granted_s > t_s
    WHERE granted_s <= t_s + 1 AND its_due_s <= t_s AND (its_rank > rank OR (its_rank = rank AND its_due_s < due_s + 1))
)
SELECT id, arg_min(holder, nth) AS holder, arg_min(detail, nth) AS detail FROM found WHERE holder <> job GROUP BY id;
