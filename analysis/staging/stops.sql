/** stops: A job that an operator's action deleted, by itself, with its namespace, or as a bare pod with its workload.
  job, t_s: Which, and when.
  orphaning: Its pods were left behind.
*/
CREATE TABLE stops AS
SELECT target AS job, injected_s AS t_s, false AS orphaning FROM fault_targets WHERE disturbs(id, 'job')
UNION ALL
SELECT j.job, t_s, orphaning AND e.kind = j.kind AND j.kind <> 'Pod'
FROM edits e JOIN _plan_jobs j ON e.name = CASE e.kind WHEN 'Namespace' THEN j.tenant ELSE j.job END
WHERE verb = 'delete' AND (e.kind IN (j.kind, 'Namespace') OR (e.kind = 'Workload' AND j.kind = 'Pod'));
