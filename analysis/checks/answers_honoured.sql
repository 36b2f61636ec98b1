/*
summary: A job that an admission check turns down is evicted. It then waits out its backoff, or if rejected for ever.
violation: an admission check's answer was not honoured
role: invariant
reads: [Job]
promise: admission
options: {within: duration}
*/
CREATE TABLE refusals AS FROM answers WHERE answer IN ('Retry', 'Rejected') AND _judged(job);

-- How long each job kept the reservation that was turned down, leaving out the time of faults.
CREATE TABLE kept AS
SELECT job, name, answer, t_s, least(evicted_s, released_s) IS NULL AS open,
    _undisturbed_s(a.t_s, least(r.evicted_s, r.released_s, end_s())) AS seconds
FROM refusals a JOIN reservations r USING (job)
WHERE r.reserved_rv < a.rv AND a.rv < coalesce(r.released_rv, a.rv + 1);

CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies,
    (
        SELECT count(*) || ' jobs had not been evicted when the run ended, too soon to tell'
        FROM kept
        WHERE open
        HAVING count(*) > 0
    ) AS doubt
FROM refusals;

SELECT job, name, answer, t_s, format('it kept its quota for {:.1f} s', seconds) AS problem
FROM kept
WHERE seconds > coalesce(CAST(_option('within') AS DOUBLE), 10)
UNION ALL
-- A backoff counts from a timestamp in whole seconds.
SELECT job, name, answer, t_s,
    CASE
        WHEN answer = 'Rejected' AND greatest(reserved_rv, admitted_rv) > rv THEN 'it was tried again'
        WHEN reserved_rv > rv AND reserved_s < t_s + backoff_s - 1 - skew_s()
            THEN format('it was tried again after {:.1f} s of {} s', reserved_s - t_s, backoff_s)
    END AS problem
FROM refusals JOIN reservations USING (job)
WHERE problem IS NOT NULL
ORDER BY t_s, job;
