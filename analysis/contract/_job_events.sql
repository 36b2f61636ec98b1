-- Each version of an object that runs a job's pods. `templates` is given where the object is first seen.
CREATE TABLE _job_events (
    t_s DOUBLE, rv BIGINT, type VARCHAR, listed BOOLEAN, api_group VARCHAR, kind VARCHAR, namespace VARCHAR,
    name VARCHAR, uid VARCHAR, reuses_names BOOLEAN, awaits_old_pods BOOLEAN, restarts_whole BOOLEAN,
    pods BIGINT, completions BIGINT, minimum BIGINT, suspended BOOLEAN, retries BIGINT, successes BIGINT,
    given_up BIGINT, restarts BIGINT, had_pods BOOLEAN, stamped_start_s DOUBLE, stamped_end_s DOUBLE,
    succeeded BOOLEAN, failed BOOLEAN, templates STRUCT(name VARCHAR, pods BIGINT, spec VARCHAR)[]
);
