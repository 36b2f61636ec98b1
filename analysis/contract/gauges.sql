/** gauges: One of the scheduler's metrics that stands for a measure of `reported`.
  measure, name: The measure, and the metric.
  label, units: The label that names its queue or namespace, and its units to one.
*/
CREATE TABLE gauges (measure VARCHAR, name VARCHAR, label VARCHAR, units BIGINT);
