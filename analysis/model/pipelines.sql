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
