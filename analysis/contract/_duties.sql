-- Something that one of the binder's assistants had to do for a job, from when it arose until it was done.
CREATE TABLE _duties (component VARCHAR, job VARCHAR, from_s DOUBLE, to_s DOUBLE);
