scenario:
  name: A tenant can read why it waits
  category: observability
  level: MUST
  requirement: With its own rights, a tenant can read why its job is waiting.
  trigger: One tenant is over its quota, and another finds the node full.
  expected: The reason is on the job, its pods or its workload, or in an Event, all in the tenant's namespace.
  validation: >
    Each tenant lists those kinds with its own token. A reason counts only if it is on a kind that it could list.
  inspect: >
    `wait_reasons`, and the rows of `requests` whose verb is `list`.
timeout: 1m
settle: 2500ms
nodes: {count: 1, gpus: 4}
tenants:
  capped: {quota: 2, own_identity: true}
  crowded: {own_identity: true}
# Volcano names a quota only when it enqueues, which the adapter gives up for reclaiming.
volcano: {reclaim: false}
load:
  - {name: own, tenant: capped, jobs: 1, gpus: 2, runtime: forever}
  - {name: over-quota, tenant: capped, jobs: 1, start: 1500ms, gpus: 2}
  - {name: no-room, tenant: crowded, jobs: 1, start: 1500ms, gpus: 4}
requires:
  - outcome: {min: 100%, load: over-quota, state: pending}
  - outcome: {min: 100%, load: no-room, state: pending}
checks:
  - sql: sql/tenant-can-read.sql
