/** critical_path: A job on the chain of gates that decided when a pipeline ended.
  pipeline, step: The pipeline, and the job's place on its path, from 1.
  job, state: The job.
  due_s: When it was due.
  wait_s, run_s: From then to its first start, and from there to its end.
*/
CREATE VIEW critical_path AS
WITH RECURSIVE gates AS MATERIALIZED (FROM stages),
path AS (
    SELECT job AS pipeline, job, 0 AS back FROM _last_stages
    UNION ALL
    SELECT pipeline, gate, back + 1 FROM path JOIN gates USING (job)
)
SELECT pipeline, row_number() OVER (PARTITION BY pipeline ORDER BY back DESC) AS step, job, state, due_s,
    started_s - due_s AS wait_s, finished_s - started_s AS run_s
FROM path JOIN jobs USING (job)
ORDER BY pipeline, step;
