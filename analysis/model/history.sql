/** history: A replayed trace: the site's waits beside the replay's, in the trace's own time.
  load, speedup: Which, and how much faster.
  jobs, unstarted: The jobs that started at the site, and those of them that did not here.
  site_p50_s, site_p95_s, site_mean_s: The site's waits.
  replay_p50_s, replay_p95_s, replay_mean_s: The replay's.
  overhead_s: What the speed-up makes of the control plane's own time: the wait of the quickest tenth here.
  inflation: The GPU time that this adds if each job holds its GPUs that much longer, as a share of the trace's.
*/
CREATE VIEW history AS
SELECT load, speedup, count(*) AS jobs, count_if(NOT started)::BIGINT AS unstarted,
    quantile_disc(site_wait_s, 0.5) AS site_p50_s, quantile_disc(site_wait_s, 0.95) AS site_p95_s,
    avg(site_wait_s) AS site_mean_s, quantile_disc(replay_wait_s, 0.5) AS replay_p50_s,
    quantile_disc(replay_wait_s, 0.95) AS replay_p95_s, avg(replay_wait_s) AS replay_mean_s,
    quantile_disc(replay_wait_s, 0.1) FILTER (started) AS overhead_s,
    overhead_s * sum(gpus) / nullif(sum(gpus * runtime_s), 0) AS inflation
FROM history_waits JOIN (SELECT DISTINCT load, speedup FROM _plan_jobs) USING (load)
GROUP BY load, speedup
ORDER BY load;
