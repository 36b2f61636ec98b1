scenario:
  name: Work outlives its node
  category: reliability
  level: MUST
  requirement: A job whose node is lost runs again in bounded time, and no quota stays charged for it.
  trigger: The node of a running job goes silent, for longer than the job may take to recover.
  expected: The job runs again elsewhere and succeeds, and the quota is all free at the end.
  validation: The time from the fault until the job is whole again, and the charges that remain.
  inspect: >
    `recoveries` and `quotas`.
timeout: 2m
nodes: {count: 2, gpus: 4}
tenants:
  team: {quota: 8}
load:
  - {name: train, tenant: team, jobs: 1, gpus: 4, runtime: 1500ms}
faults:
  - {when: {running: 100%}, kind: node-loss, pick: busiest, for: 21s}
checks:
  - recovery_time: {max: 20s}
  - outcome: {min: 100%}
  - no_leaks
