scenario:
  name: Another replica takes over
  category: reliability
  level: MUST
  requirement: When the leader dies, another replica decides in bounded time, and no job is lost or run twice.
  trigger: The leading one of two replicas is killed while jobs arrive, and stays down for longer than the limit.
  expected: Decisions resume once its lease has run out, and every job succeeds once.
  validation: The time to the next decision, the count of every job, and in the lab the audit log of who wrote.
  inspect: >
    `failovers` and `leadership`.
timeout: 2m
lab:
  replicas: {scheduler: 2}
nodes: {count: 2, gpus: 4}
load:
  - {name: steady, jobs: 12, arrival: {constant: 3/s}, runtime: 300ms}
faults:
  - {at: 2s, kind: controller-kill, target: scheduler, for: 10s}
checks:
  - failover_time: {max: 9s}
  - outcome: {min: 100%}
