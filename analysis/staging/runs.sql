/** runs: The run itself.
  run: Its id.
  profile, scheduler, seed: What was run.
  started_at: The UTC time of second 0.
  start_s, end_s: The time that the views cover.
  ended: How it [ended](runs.md#how-a-run-ends).
  events: How many were captured.
  simulated: Its nodes were.
  real_s: How long it lasted in real time, which is less if [time was skipped](clock.md). NULL if that is not known.
*/
CREATE VIEW runs AS
SELECT getvariable('run_id') AS run, _manifest('profile.name') ->> '$' AS profile,
    getvariable('scheduler') AS scheduler, _manifest('seed')::BIGINT AS seed, utc(0) AS started_at,
    start_s()::DOUBLE AS start_s, end_s()::DOUBLE AS end_s, ended() AS ended,
    getvariable('event_count')::BIGINT AS events, getvariable('simulated') AS simulated,
    end_s()::DOUBLE - start_s()
        - CASE _manifest('clock') ->> '$' WHEN 'skip' THEN CAST(_manifest('skipped_s') ->> '$' AS DOUBLE) ELSE 0 END
        AS real_s;
