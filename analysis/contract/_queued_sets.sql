-- The pod sets that a job last told its queue of. They are needed only for one that is unplanned or still waits.
CREATE TABLE _queued_sets (job VARCHAR, namespace VARCHAR, name VARCHAR, pods BIGINT, spec VARCHAR);
