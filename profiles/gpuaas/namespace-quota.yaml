scenario:
  name: A quota holds
  category: quota
  level: MUST
  requirement: A tenant never holds more GPUs than its quota and its borrowing limit allow together.
  trigger: On an empty cluster of 8 GPUs, a tenant with a quota of 2, that may borrow 2 more, asks for all.
  expected: It gets 4, and the rest of its jobs wait.
  validation: The most GPUs that its pods held at once, counted from the pods and not from the scheduler's books.
  inspect: >
    `quotas` and `allocation`.
timeout: 1m
settle: 2s
nodes: {count: 2, gpus: 4}
tenants:
  team: {quota: 2, borrow: 2}
load:
  - {name: greedy, tenant: team, jobs: 8, arrival: {constant: 5/s}, runtime: forever}
requires:
  - demand: {min: 1}
checks:
  - gpus_held: {max: 4}
  - outcome: {min: 50%, state: running}
