-- The priority by which a job's queue orders it, from each change on.
CREATE TABLE _queued_ranks (job VARCHAR, t_s DOUBLE, rank BIGINT);
