-- A stretch in which a job's scheduler held it back for something that neither `_quota_tree` nor the nodes show.
-- The columns are those of `wait_causes`. `to_s` is infinite if it lasted to the end.
CREATE TABLE _holds (
    job VARCHAR, from_s DOUBLE, to_s DOUBLE, cause VARCHAR, quota VARCHAR, resource VARCHAR, holder VARCHAR,
    detail VARCHAR
);
