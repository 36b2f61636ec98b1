/** workloads: What a queue keeps for a job: a Workload or a PodGroup.
  job, workload: Its job, and its own name.
  queue: Its queue.
  created_s, reserved_s, admitted_s: When it appeared, first had quota and was first admitted.
  finished_s, deactivated_s: When it ended, or was turned down for good.
  reason: Its last word on why it waited, or was deactivated.
  priority, min_pods, min_gpus: Its priority class, and the least that it may run with, as it was first seen.
  out_of_retries, out_of_time: It was deactivated for having been requeued too often, or for having run too long.
  follows_pods: It is made for pods that exist already, and is never admitted.
  evicted_whole: It asks that its pods be preempted only together.
*/
CREATE TABLE workloads (
    job VARCHAR, workload VARCHAR, queue VARCHAR, created_s DOUBLE, reserved_s DOUBLE, admitted_s DOUBLE,
    finished_s DOUBLE, deactivated_s DOUBLE, reason VARCHAR, priority VARCHAR, min_pods BIGINT, min_gpus BIGINT,
    out_of_retries BOOLEAN, out_of_time BOOLEAN, follows_pods BOOLEAN, evicted_whole BOOLEAN
);
