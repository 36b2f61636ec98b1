/** queues: A queue's policies, over a stretch of time.
  queue: Its name, which is the `account` of its jobs.
  from_s, to_s: The stretch. `to_s` is NULL if it lasted to the end.
  weight: Its share of what several compete for.
  keeps_order: It promises that no job passes one of higher priority.
  evicts_equals: A job may preempt a newer one of its own priority.
  pool: Queues of one pool lend to each other.
  by_share: What it may hold moves with what other queues want, or may do so.
*/
CREATE TABLE queues (
    queue VARCHAR, from_s DOUBLE, to_s DOUBLE, weight DOUBLE, keeps_order BOOLEAN, evicts_equals BOOLEAN,
        by_share BOOLEAN, pool VARCHAR
);
