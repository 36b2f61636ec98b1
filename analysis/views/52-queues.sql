-- What a queueing layer decides. Each scheduler's own files fill these; without such a layer most stay empty.

/** workloads: A Kueue Workload or a Volcano PodGroup.
  job, workload: Its job, and its own name.
  queue: Its queue.
  created_s, reserved_s, admitted_s: When it appeared, first had quota and was first admitted.
  finished_s, deactivated_s: When it ended, or was turned down for good.
  reason: Its last word on why it waited, or was deactivated.
*/
CREATE TABLE workloads (
    job VARCHAR, workload VARCHAR, queue VARCHAR, created_s DOUBLE, reserved_s DOUBLE, admitted_s DOUBLE,
    finished_s DOUBLE, deactivated_s DOUBLE, reason VARCHAR
);

/** reservations: A time that Kueue reserved quota for a job.
  job, nth: The job, and which of its reservations.
  queue, flavor, pods, gpus: What was granted, and where.
  reserved_s, admitted_s, evicted_s, released_s: Its life.
  eviction: Why it was evicted.
  reserved_rv, admitted_rv, released_rv: The Workload's versions at those times.
*/
CREATE TABLE reservations (
    job VARCHAR, nth BIGINT, queue VARCHAR, flavor VARCHAR, pods BIGINT, gpus BIGINT, reserved_s DOUBLE,
    admitted_s DOUBLE, evicted_s DOUBLE, released_s DOUBLE, eviction VARCHAR, reserved_rv BIGINT, admitted_rv BIGINT,
    released_rv BIGINT
);

/** admission_checks: One of Kueue's admission checks during a reservation, up to its first answer.
  job, nth: The reservation.
  name: The check.
  asked_s, answered_s: When it became Pending, and stopped being.
  pending_s: The time between; with no answer, a lower bound.
  answer: Ready, Retry or Rejected.
*/
CREATE TABLE admission_checks (
    job VARCHAR, nth BIGINT, name VARCHAR, asked_s DOUBLE, answered_s DOUBLE, pending_s DOUBLE, answer VARCHAR
);

/** answers: An admission check turning Ready, Retry or Rejected.
  job, name: The job, and the check.
  t_s, rv: When, and at which version.
  answer: Its new state.
  backoff_s: The wait that a Retry asked for.
*/
CREATE TABLE answers (job VARCHAR, name VARCHAR, t_s DOUBLE, answer VARCHAR, backoff_s BIGINT, rv BIGINT);

/** decisions: A reservation, answer, admission or eviction by Kueue or its checks.
  t_s, job: When, and about whom.
  decision, reason: What, and why.
  actor: The field manager that wrote it.
  flavor, nominal, quota: The flavor, and the queue's limits at the time.
*/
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

-- A job that is not marked as evicted at the end, whatever it was before.
CREATE TABLE _unmarked (job VARCHAR);

-- The GPUs that Kueue had assigned to a node, at each new assignment.
CREATE VIEW _assignments AS SELECT '' AS job, '' AS node, 0.0::DOUBLE AS t_s, 0::BIGINT AS gpus WHERE false;
-- A job that is in line at the end, though its quota has had room since then. One that is `placed` needs nodes too.
CREATE VIEW _admissible AS SELECT '' AS job, 0.0::DOUBLE AS since_s, false AS placed, '' AS model WHERE false;
-- The GPUs that are reserved for a running job beyond what its remaining pods can use.
CREATE VIEW _surplus AS SELECT '' AS job, 0::BIGINT AS surplus, 0.0::DOUBLE AS since_s WHERE false;
-- Tenants that may be kept from free GPUs by shares that we cannot work out.
CREATE VIEW _rationed AS SELECT '' AS tenant WHERE false;
-- Whether a tenant held more than its nominal quota at some time in a stretch.
CREATE MACRO _borrowed(of_namespace, a, b) AS true;
