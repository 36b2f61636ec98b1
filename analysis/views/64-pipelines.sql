-- A job needs other jobs, or whole loads. A load stands in the graph as `load:NAME`, which keeps its size linear.
CREATE VIEW _needs AS
WITH direct AS (
    SELECT job AS node, unnest(after_jobs || ['load:' || name FOR name IN after_loads]) AS need FROM _plan_jobs
)
FROM direct
UNION ALL
SELECT 'load:' || load, job FROM _plan_jobs WHERE 'load:' || load IN (SELECT need FROM direct);

/** stages: A job that waits for others.
  job: Which.
  gate: The one of them that succeeded last, or else one that has not.
  ready_s: When all had succeeded.
*/
CREATE VIEW stages AS
WITH ends AS (SELECT job, CASE state WHEN 'succeeded' THEN finished_s ELSE 'inf' END AS t_s FROM jobs),
of_loads AS (
    SELECT node AS need, max({t_s: t_s, job: job}) AS last FROM _needs JOIN ends ON need = job
    WHERE starts_with(node, 'load:')
    GROUP BY node
),
gates AS (
    SELECT node AS job, max(last) AS last
    FROM _needs JOIN (FROM of_loads UNION ALL SELECT job, {t_s: t_s, job: job} FROM ends) USING (need)
    WHERE NOT starts_with(node, 'load:')
    GROUP BY node
)
SELECT job, last.job AS gate, nullif(last.t_s, 'inf') AS ready_s FROM gates;

CREATE VIEW _last_stages AS
SELECT DISTINCT node AS job FROM _needs WHERE NOT starts_with(node, 'load:') AND node NOT IN (SELECT need FROM _needs);

/** pipelines: A job that waits for others and for which none waits, with all that led up to it.
  pipeline, load, tenant: That last job.
  began_s: When the first of them all was due.
  finished_s: When the last job succeeded.
  end_to_end_s: The time between; if it never did, a lower bound.
*/
CREATE VIEW pipelines AS
WITH RECURSIVE reached AS (
    SELECT job AS node, due_s AS t_s FROM jobs
    WHERE job IN (SELECT need FROM _needs) AND job NOT IN (SELECT node FROM _needs)
    UNION ALL
    SELECT n.node, min(t_s) FROM reached r JOIN _needs n ON n.need = r.node GROUP BY n.node
)
SELECT job AS pipeline, load, tenant, began_s, CASE state WHEN 'succeeded' THEN j.finished_s END AS finished_s,
    greatest(0, CASE state WHEN 'succeeded' THEN j.finished_s ELSE end_s() END - began_s) AS end_to_end_s
FROM _last_stages JOIN jobs j USING (job)
JOIN (SELECT node AS job, min(t_s) AS began_s FROM reached GROUP BY node) USING (job);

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
