/** clocks: A measurement of an agent's or a shard's clock.
  t_s, node: When, and whose.
  ahead_s: How far its wall clock is ahead of ours.
  round_trip_s: The round trip by which that was measured. For a shard, how far off it can be.
*/
CREATE VIEW clocks AS SELECT t_s, node, ahead AS ahead_s, round_trip AS round_trip_s FROM _stored_clocks
    WHERE _within(t_s);
