/** history_waits: A replayed job whose trace says how long it really waited. Its times are the trace's.
  job, load, tenant, gpus: As in `jobs`.
  site_wait_s: From its submission to its start, at the site.
  replay_wait_s: Its wait here, times the speed-up.
  started: It started here. If not, `replay_wait_s` is a lower bound.
  runtime_s: How long it ran at the site.
*/
CREATE VIEW history_waits AS
SELECT job, j.load, j.tenant, j.gpus, site_wait_s, wait_s * speedup AS replay_wait_s, w.to_s IS NOT NULL AS started,
    j.runtime_s * speedup AS runtime_s
FROM _plan_jobs j JOIN (FROM waits WHERE first) w USING (job)
WHERE site_wait_s IS NOT NULL;
