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
    FROM job_runs w JOIN job_specs s USING (job)
    -- Nothing replaces a bare pod, or one that was planned to fail, or that of a job that was stopped.
    WHERE s.load IS NOT NULL AND s.kind <> 'Pod' AND s.fails IS NOT TRUE
    QUALIFY w.to_s IS NOT NULL
        AND NOT EXISTS (FROM stops d WHERE d.job = s.job AND d.t_s <= w.to_s
            AND NOT EXISTS (FROM job_objects o WHERE o.job = d.job AND o.made_s > d.t_s))
)
SELECT job, first, from_s, to_s, greatest(0, coalesce(to_s, finished_s, end_s()) - from_s) AS wait_s
FROM stretches JOIN jobs USING (job)
WHERE first OR to_s IS NOT NULL OR state <> 'succeeded'
UNION ALL
FROM _their_waits;
