/** reported: What the scheduler itself said at an instant, in the same terms for all.
  t_s: When.
  source: `metrics`, or the `status` of a quota or queue, read twice a second.
  measure: `gpus` in use, or from metrics also `pending` jobs and `preemptions`, or attempts at those.
  tenant: Whose GPUs. The other two are for all.
  value: What it said. A series that is absent counts as 0.
*/
CREATE VIEW reported AS
WITH accounts AS (SELECT DISTINCT tenant, account FROM job_specs WHERE load IS NOT NULL AND bypass IS NULL),
rounds AS (SELECT due_s AS t_s FROM requests WHERE verb = 'scrape' GROUP BY due_s HAVING bool_and(outcome = 'ok')),
by_name AS (
    SELECT t_s, measure, name, source, CASE measure WHEN 'gpus' THEN tenant END AS whose, sum(value) / units AS value
    FROM metrics JOIN gauges USING (name) LEFT JOIN accounts ON account = labels[label]
    WHERE (label IS NULL OR tenant IS NOT NULL)
        AND (measure <> 'gpus' OR labels['resource'] = gpu() AND labels['node'] IS DISTINCT FROM '')
    GROUP BY t_s, measure, name, source, whose, units
),
-- Of several replicas, only the leader may know.
said AS (
    SELECT t_s, measure, whose, sum(value) AS value
    FROM (SELECT t_s, measure, whose, name, max(value) AS value FROM by_name GROUP BY ALL)
    GROUP BY ALL
),
series AS (SELECT DISTINCT measure, CASE measure WHEN 'gpus' THEN tenant END AS tenant FROM gauges CROSS JOIN accounts),
ticks AS (
    SELECT start_s() + nth * greatest(0.5, (end_s() - start_s()) / 10000) AS t_s FROM range(10001) ticks(nth)
    WHERE t_s <= end_s()
)
SELECT r.t_s, 'metrics' AS source, s.measure, s.tenant, coalesce(value, 0)::DOUBLE AS value
FROM rounds r CROSS JOIN series s
LEFT JOIN said ON said.t_s = r.t_s AND said.measure = s.measure AND whose IS NOT DISTINCT FROM s.tenant
WHERE r.t_s <= end_s()
UNION ALL
SELECT t_s, 'status', 'gpus', a.tenant, coalesce(used, 0)
FROM (FROM ticks, accounts) a ASOF JOIN quotas q ON q.namespace = a.account AND q.from_s <= a.t_s
WHERE coalesce(q.to_s > t_s, true) AND trait('reports_usage');
