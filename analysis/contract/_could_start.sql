-- What a job's queue says of it at the end. With no `obstacle`, it has had room there `since_s`, and has been asking
-- since `asked_s`. An obstacle is `hopeless` if an empty cluster would not lift it, and may be lifted by a preemption
-- that has been due since `preempt_s`. `unjudged` says why none of this can be told.
-- A job that is `placed` must find nodes too, which have `node_labels` and whose taints it meets with `tolerations`.
-- One that `yields` waits for jobs that were admitted and have not started.
CREATE TABLE _could_start (
    job VARCHAR, asked_s DOUBLE, since_s DOUBLE, problem VARCHAR, obstacle VARCHAR, hopeless BOOLEAN, preempt_s DOUBLE,
    unjudged VARCHAR, placed BOOLEAN, yields BOOLEAN, node_labels MAP(VARCHAR, VARCHAR), level_labels VARCHAR[],
    tolerations STRUCT(key VARCHAR, operator VARCHAR, value VARCHAR, effect VARCHAR)[]
);
