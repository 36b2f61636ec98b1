scenario:
  name: A wait names its resource
  category: observability
  level: MUST
  requirement: Each job that waits for GPUs has a record which names them.
  trigger: Two jobs arrive when the node is full.
  expected: For each, a condition or an Event names the GPU resource, its class or its claim.
  validation: All that the scheduler said of those jobs is searched for "gpu".
  inspect: >
    `wait_reasons`.
timeout: 1m
settle: 2500ms
nodes: {count: 1, gpus: 4}
load:
  - {name: blocker, jobs: 1, gpus: 4, runtime: forever}
  - {name: waiter, jobs: 2, start: 1500ms, gpus: 2}
requires:
  - outcome: {min: 100%, load: waiter, state: pending}
checks:
  - sql: sql/resource-named.sql
