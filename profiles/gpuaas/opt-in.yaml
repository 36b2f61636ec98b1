scenario:
  name: Outsiders are left alone
  category: operations
  level: MUST
  requirement: Work in a namespace that has not opted in is not touched, even while the scheduler is down.
  trigger: An outsider submits steadily while the scheduler is killed for 3 s.
  expected: Its jobs are never refused, queued or delayed.
  validation: Their waits, and the absence of workloads and refusals. The lab runs Kueue's webhooks, and not Volcano's.
  inspect: >
    `requests` and `workloads`.
  needs: [opt-in]
timeout: 2m
nodes: {count: 2, gpus: 4}
tenants: {insider: {}, outsider: {}}
# Otherwise Kueue would leave alone any job that names no queue, wherever it is.
kueue: {config: {manageJobsWithoutQueueName: true}}
load:
  - {name: insider, tenant: insider, jobs: 2, arrival: {burst: {size: 1, every: 3s}}, runtime: 300ms}
  - {name: outsider, tenant: outsider, bypass: queue, jobs: 12, arrival: {constant: 2/s}, runtime: 300ms}
faults:
  - {at: 2s, kind: controller-kill, target: scheduler, for: 3s}
checks:
  - queue_wait: {max: 2s, load: outsider}
  - outcome: {min: 100%}
  - sql: sql/untouched.sql
