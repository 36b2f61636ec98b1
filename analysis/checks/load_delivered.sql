/*
summary: The API server answered for every planned job.
violation: some planned jobs never reached the cluster
role: premise
*/
CREATE VIEW summary AS
SELECT count(*) AS examined, count(*) > 0 OR NOT EXISTS (FROM services) AS applies FROM jobs WHERE load IS NOT NULL;

-- A bare pod that quota turns down, or a job at a priority that was not granted, was delivered:
-- the refusal is the cluster's decision on it.
WITH answers AS (
    SELECT name AS job, arg_max(message, (done_s, attempt)) AS last_answer FROM requests
    WHERE verb IN ('create', 'prepare')
    GROUP BY name
)
SELECT job, state, due_s, last_answer
FROM jobs LEFT JOIN answers USING (job)
WHERE submitted_s IS NULL AND NOT (kind = 'Pod' AND contains(coalesce(last_answer, ''), 'exceeded quota'))
    AND NOT contains(coalesce(last_answer, ''), 'this priority was not granted')
    -- One that waits for others is not due until they have succeeded.
    AND job NOT IN (SELECT job FROM stages WHERE ready_s IS NULL)
ORDER BY due_s, job;
