/*
summary: A job that an admission check rejects is never tried again, and one that it sends back waits out its backoff.
violation: an admission check's answer was not honoured
role: invariant
reads: [Job]
promise: admission
*/
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 AS applies FROM answers WHERE answer IN ('Retry', 'Rejected');

-- A backoff counts from a timestamp in whole seconds.
SELECT a.job, a.name, a.answer, a.t_s,
    CASE
        WHEN a.answer = 'Rejected' AND greatest(r.reserved_rv, r.admitted_rv) > a.rv THEN 'it was tried again'
        WHEN r.reserved_rv > a.rv AND r.reserved_s < a.t_s + a.backoff_s - 1 - skew_s()
            THEN format('it was tried again after {:.1f} s of {} s', r.reserved_s - a.t_s, a.backoff_s)
        WHEN r.reserved_rv < a.rv AND r.evicted_s IS NULL AND r.released_s IS NULL AND a.t_s < end_s() - 10
            AND _at_rest_since(end_s() - 10) THEN 'it kept its quota'
    END AS problem
FROM answers a JOIN reservations r USING (job)
WHERE a.answer IN ('Retry', 'Rejected') AND problem IS NOT NULL
ORDER BY a.t_s, a.job;
