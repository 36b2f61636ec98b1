/** reservations: A time that a queue reserved quota for a job.
  job, nth: The job, and which of its reservations.
  queue, flavor, pods, gpus: What was granted, and where. `charges` has every resource and flavor.
  reserved_s, admitted_s, evicted_s, released_s: Its life.
  eviction: Why it was evicted.
  reserved_rv, admitted_rv, released_rv: The Workload's versions at those times.
  charged_pods: The pods that it still covered when last seen.
  ended_by: `eviction`, `finish` or `deactivation`. NULL if it lasts, or ended for none of these.
*/
CREATE TABLE reservations (
    job VARCHAR, nth BIGINT, queue VARCHAR, flavor VARCHAR, pods BIGINT, gpus BIGINT, reserved_s DOUBLE,
    admitted_s DOUBLE, evicted_s DOUBLE, released_s DOUBLE, eviction VARCHAR, reserved_rv BIGINT, admitted_rv BIGINT,
    released_rv BIGINT, charged_pods BIGINT, ended_by VARCHAR
);
