/** metrics: A sample of one of the scheduler's [Prometheus metrics](profiles.md#metrics).
  t_s: When that round of scrapes began.
  source: The replica, or the URL.
  name, labels, value: The sample. `labels` is a map.
*/
CREATE VIEW metrics AS FROM _stored_metrics WHERE t_s <= end_s();
