-- What the profile says of its classes, services and probes.

CREATE TABLE _classes AS
SELECT key AS class, unnest(from_json(value, '{"floor": "BIGINT", "cap": "BIGINT", "concurrency": "BIGINT",
    "max_wait_s": "DOUBLE", "price": "DOUBLE", "budget": "DOUBLE", "windows": [{"from_s": "DOUBLE", "to_s": "DOUBLE"}]}'))
FROM json_each(_profile('classes'));

CREATE TABLE _services AS
SELECT s.name AS service, s.tenant, s.start_s, s.for_s, s.replicas AS initial, s.demand AS steps,
    s.autoscale.min AS fewest, s.autoscale.max AS most, s.autoscale.target AS target
FROM (
    SELECT unnest(from_json(_profile('services'), '[{"name": "VARCHAR", "tenant": "VARCHAR", "start_s": "DOUBLE",
        "for_s": "DOUBLE", "replicas": "BIGINT", "autoscale": {"min": "BIGINT", "max": "BIGINT", "target": "DOUBLE"},
        "demand": [{"at_s": "DOUBLE", "demand": "DOUBLE"}]}]')) AS s
);

CREATE TABLE _probes AS
SELECT unnest(p)
FROM unnest(from_json(_profile('probes'), '[{"name": "VARCHAR", "start_s": "DOUBLE", "for_s": "DOUBLE"}]')) t(p);
