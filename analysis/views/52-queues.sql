-- What a queueing layer decides. Each scheduler's own files fill these; without such a layer most stay empty.

-- A Kueue Workload or a Volcano PodGroup. `reason` is its last word on why it waited, or why it was deactivated.
CREATE TABLE workloads (
    job VARCHAR, workload VARCHAR, queue VARCHAR, created_s DOUBLE, reserved_s DOUBLE, admitted_s DOUBLE,
    finished_s DOUBLE, deactivated_s DOUBLE, reason VARCHAR
);

-- One time that Kueue reserved quota for a job. `pods` is what was granted.
CREATE TABLE reservations (
    job VARCHAR, nth BIGINT, queue VARCHAR, flavor VARCHAR, pods BIGINT, gpus BIGINT, reserved_s DOUBLE,
    admitted_s DOUBLE, evicted_s DOUBLE, released_s DOUBLE, eviction VARCHAR, reserved_rv BIGINT, admitted_rv BIGINT,
    released_rv BIGINT
);

-- One admission check during one reservation. Without an answer, `pending_s` is a lower bound.
CREATE TABLE admission_checks (
    job VARCHAR, nth BIGINT, name VARCHAR, asked_s DOUBLE, answered_s DOUBLE, pending_s DOUBLE, answer VARCHAR
);

-- Each change of an admission check to Ready, Retry or Rejected.
CREATE TABLE answers (job VARCHAR, name VARCHAR, t_s DOUBLE, answer VARCHAR, backoff_s BIGINT, rv BIGINT);

-- Who decided what about a workload, and under which quota.
CREATE VIEW decisions AS
SELECT 0.0::DOUBLE AS t_s, '' AS job, '' AS decision, '' AS actor, '' AS reason, '' AS flavor, 0::BIGINT AS nominal,
    0::BIGINT AS quota
WHERE false;

-- A stretch in which a job was in line for quota, and one in which it was allowed to have pods.
CREATE TABLE _in_line (job VARCHAR, from_s DOUBLE, to_s DOUBLE);
CREATE TABLE _admissions (job VARCHAR, from_s DOUBLE, to_s DOUBLE, from_rv BIGINT, to_rv BIGINT);
-- A stretch in which a job wanted to be admitted, whether in line, backing off or waiting for a check.
CREATE TABLE _unadmitted (job VARCHAR, from_s DOUBLE, to_s DOUBLE);
-- An admission that the workload's own status did not warrant.
CREATE TABLE _unwarranted (job VARCHAR, t_s DOUBLE, problem VARCHAR);
-- Something for a component to do, from when it arose until it was done.
CREATE TABLE _duties (component VARCHAR, job VARCHAR, from_s DOUBLE, to_s DOUBLE);
-- A job that was told to give up its GPUs, or with `pod_uid` one pod of it. `released_s` is when its quota was free.
CREATE TABLE _evictions (
    job VARCHAR, t_s DOUBLE, pod_uid VARCHAR, preemption BOOLEAN, preemptor VARCHAR, reason VARCHAR, released_s DOUBLE
);

-- The GPUs that Kueue had assigned to a node, at each new assignment.
CREATE VIEW _assignments AS SELECT '' AS job, '' AS node, 0.0::DOUBLE AS t_s, 0::BIGINT AS gpus WHERE false;
-- A job that is in line at the end, though its quota has had room since then. One that is `placed` needs nodes too.
CREATE VIEW _admissible AS SELECT '' AS job, 0.0::DOUBLE AS since_s, false AS placed, '' AS model WHERE false;
-- Tenants that may be kept from free GPUs by shares that we cannot work out.
CREATE VIEW _rationed AS SELECT '' AS tenant WHERE false;
-- Whether a tenant held more than its nominal quota at some time in a stretch.
CREATE MACRO _borrowed(of_namespace, a, b) AS true;
