/** class_windows: A stretch in which a workload class has another floor or cap.
  class, from_s, to_s: Which, and when.
*/
CREATE VIEW class_windows AS SELECT class, unnest(windows, recursive := true) FROM _classes;
