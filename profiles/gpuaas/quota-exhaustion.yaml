scenario:
  name: Work over quota waits, and is not lost
  category: quota
  level: MUST
  requirement: A job for which the quota has no room waits with a reason, and starts once there is room.
  trigger: A tenant fills its quota and submits two more jobs. One job ends, and later an operator doubles the quota.
  expected: Each time a waiting job starts.
  validation: Both jobs have a recorded reason, one starts before the quota is raised, and both run at the end.
  inspect: >
    `wait_reasons`, and `quotas` around the change.
timeout: 1m
settle: 2s
nodes: {count: 1, gpus: 4}
tenants:
  team: {quota: 2}
load:
  - {name: first, tenant: team, jobs: 1, gpus: 2, runtime: 2s}
  - {name: over, tenant: team, jobs: 2, start: 1200ms, gpus: 2, runtime: forever}
faults:
  - {at: 7500ms, kind: quota-change, tenant: team, quota: 4}
requires:
  - demand: {min: 3, tenant: team}
checks:
  - outcome: {min: 100%, load: over, state: running}
  - sql: sql/held-with-a-reason.sql
