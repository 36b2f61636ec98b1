/** services: A service of the profile.
  service, tenant: Which.
  start_s, for_s: When it is to begin, and how long to last.
  initial, fewest, most, target: Its first number of replicas, and its autoscaler's settings.
  steps: Its demand, as a list of `at_s` and `demand`.
*/
CREATE TABLE services AS
SELECT s.name AS service, s.tenant, s.start_s, s.for_s, s.replicas AS initial, s.demand AS steps,
    s.autoscale.min AS fewest, s.autoscale.max AS most, s.autoscale.target AS target
FROM (
    SELECT unnest(from_json(_manifest('profile.services'), '[{"name": "VARCHAR", "tenant": "VARCHAR",
        "start_s": "DOUBLE", "for_s": "DOUBLE", "replicas": "BIGINT",
        "autoscale": {"min": "BIGINT", "max": "BIGINT", "target": "DOUBLE"},
        "demand": [{"at_s": "DOUBLE", "demand": "DOUBLE"}]}]')) AS s
);
