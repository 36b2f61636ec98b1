CREATE TABLE _classes AS
SELECT key AS class, unnest(from_json(value, '{"max_wait_s": "DOUBLE", "price": "DOUBLE", "budget": "DOUBLE",
    "windows": [{"from_s": "DOUBLE", "to_s": "DOUBLE"}]}'))
FROM json_each(_manifest('profile.classes'));
