/*
summary: A job that an admission check turns down is evicted. It then waits out its backoff, or if rejected for ever.
violation: an admission check's answer was not honoured
role: invariant
reads: [Job]
promise: admission
options: {within: duration}
*/
CREATE VIEW refusals AS FROM answers WHERE answer IN ('Retry', 'Rejected') AND judged(job);

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM refusals;

-- How long each job kept the reservation that was turned down, leaving out the time of the scheduler's outages.
WITH kept AS (
    SELECT job, name, answer, t_s, least(evicted_s, released_s) IS NULL AS open,
        least(evicted_s, released_s, end_s()) AS until_s,
        undisturbed_s(NULL, [trait('decider')], a.t_s, least(r.evicted_s, r.released_s, end_s())) AS seconds
    FROM refusals a JOIN reservations r USING (job)
    WHERE r.reserved_rv < a.rv AND a.rv < coalesce(r.released_rv, a.rv + 1)
)
SELECT job, name, answer, t_s, format('it kept its quota for {:.1f} s', seconds) AS problem,
    CASE WHEN NOT open AND seconds <= within_s(10) THEN 'a fault kept the scheduler from its work' END AS excused,
    CASE
        WHEN seconds <= within_s(10) THEN 'it had not been evicted when the run ended, too soon to tell'
        WHEN is_saturated() THEN 'the machine was saturated'
    END AS unjudged
FROM kept
WHERE open OR until_s - t_s > within_s(10)
UNION ALL
-- A backoff counts from a timestamp in whole seconds.
SELECT job, name, answer, t_s,
    CASE
        WHEN answer = 'Rejected' AND greatest(reserved_rv, admitted_rv) > rv THEN 'it was tried again'
        WHEN reserved_rv > rv AND reserved_s < t_s + backoff_s - 1 - skew_s()
            THEN format('it was tried again after {:.1f} s of {} s', reserved_s - t_s, backoff_s)
    END AS problem,
    CASE WHEN EXISTS (FROM edits e WHERE e.job = a.job AND NOT cosmetic
        AND e.t_s BETWEEN a.t_s AND reserved_s + skew_s())
        THEN 'an operator had changed it, or made it again'
    END, NULL
FROM refusals a JOIN reservations USING (job)
WHERE problem IS NOT NULL
ORDER BY t_s, job;
