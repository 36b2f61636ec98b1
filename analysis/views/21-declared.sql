-- What the profile says of its classes and services.

CREATE TABLE _classes AS
SELECT key AS class, unnest(from_json(value, '{"floor": "BIGINT", "cap": "BIGINT", "concurrency": "BIGINT",
    "max_wait_s": "DOUBLE", "price": "DOUBLE", "budget": "DOUBLE", "windows": [{"from_s": "DOUBLE", "to_s": "DOUBLE"}]}'))
FROM json_each(_profile('classes'));

CREATE TABLE _services AS
SELECT s.name AS service, s.tenant, s.start_s, s.demand AS steps, s.autoscale.min AS fewest, s.autoscale.max AS most,
    s.autoscale.target AS target
FROM (
    SELECT unnest(from_json(_profile('services'), '[{"name": "VARCHAR", "tenant": "VARCHAR", "start_s": "DOUBLE",
        "autoscale": {"min": "BIGINT", "max": "BIGINT", "target": "DOUBLE"},
        "demand": [{"at_s": "DOUBLE", "demand": "DOUBLE"}]}]')) AS s
);
