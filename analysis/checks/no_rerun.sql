/*
summary: No pod is made for work that has already succeeded.
violation: work that had succeeded was run again
role: invariant
reads: [Job, Pod]
*/
-- Pods that have no index and share a name, or are all of a job, stand for each other.
-- Of a job that an operator runs, each of its indexed Jobs answers for its own pods.
CREATE TABLE turns AS
SELECT p.*, restarted_s, completions, CASE WHEN is_operated(kind) THEN owner_uid || '/' || index
        ELSE coalesce(index::VARCHAR, CASE WHEN reuses_names THEN pod WHEN completions = 1 THEN '' END)
    END AS part
FROM pods p JOIN job_objects o USING (job) JOIN (SELECT job, kind FROM job_specs) USING (job)
WHERE judged(job) AND CASE WHEN is_operated(kind) THEN index IS NOT NULL ELSE owner_uid = o.uid OR copies = 1 END;

CREATE VIEW summary AS
SELECT count_if(succeeded) AS examined, examined > 0 AS applies,
    count(*) > count(DISTINCT (job, part)) AS suspects
FROM turns;

SELECT job, again.pod, again.created_s, arg_max(done.pod, done.ended_rv) AS done_by, max(done.ended_s) AS done_s, CASE
        WHEN count(cause) > count(*) - CASE WHEN again.part IS NULL THEN again.completions ELSE 1 END THEN min(cause)
        WHEN bool_and(list_bool_or([t BETWEEN done.created_s AND again.created_s + skew_s() FOR t IN again.restarted_s])
            IS TRUE)
            THEN 'its job was restarted whole'
    END AS excused
FROM turns again JOIN (FROM turns WHERE succeeded) done USING (job)
LEFT JOIN (SELECT uid, cause FROM uncounted_successes) u ON u.uid = done.uid
WHERE again.part IS NOT DISTINCT FROM done.part AND done.ended_rv < again.created_rv
GROUP BY job, again.uid, again.pod, again.created_s, again.part, again.completions
HAVING again.part IS NOT NULL OR count(*) >= again.completions
ORDER BY again.created_s, job;
