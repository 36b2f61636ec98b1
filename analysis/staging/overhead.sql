/** overhead: What one of stormgpu's own processes cost, over about a second of real time.
  source: `run`, or a shard.
  from_s, to_s: The stretch.
  cpu_s: The CPU time that it used.
  loop_lag_s: The latest that its event loop woke.
*/
CREATE VIEW overhead AS SELECT source, from_s, to_s, cpu AS cpu_s, loop_lag AS loop_lag_s FROM _stored_overhead;
