/*
summary: An admitted job loses its admission only by an eviction, a deactivation or its end.
violation: jobs lost their admission with no eviction
role: invariant
reads: [Job]
promise: admission
*/
CREATE VIEW admitted AS FROM reservations WHERE admitted_s IS NOT NULL AND judged(job);

CREATE VIEW summary AS SELECT count(*) AS examined, count(*) > 0 AS applies FROM admitted;

SELECT job, admitted_s, released_s, CASE WHEN EXISTS (
        FROM edits e WHERE e.job = r.job AND verb = 'patch' AND NOT cosmetic AND abs(e.t_s - released_s) <= skew_s()
    ) THEN 'an operator had just changed its spec or status' END AS excused
FROM admitted r
WHERE released_s IS NOT NULL AND ended_by IS NULL
ORDER BY released_s, job;
