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
