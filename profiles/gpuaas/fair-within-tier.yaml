scenario:
  name: Equal tenants get equal time
  category: scheduling
  level: MUST
  requirement: Tenants of the same priority and weight get the same GPU time, whoever submits first or most.
  trigger: One tenant queues four rounds of work for the whole node. A second follows with half as much.
  expected: While both have work waiting, each holds about half of the GPUs.
  validation: >
    Jain's index over the GPU time that each got while both competed, and how far one was ahead at each instant.
  inspect: >
    `allocation` by tenant.
timeout: 2m
watch_skew: 1s
nodes: {count: 1, gpus: 4}
tenants:
  early: {weight: 1}
  late: {weight: 1}
load:
  - {name: early, tenant: early, jobs: 16, runtime: 2s}
  - {name: late, tenant: late, jobs: 8, start: 1100ms, runtime: 2s}
requires:
  - demand: {min: 5, load: late}
checks:
  - fairness: {min: 90%}
  - sql: sql/shared-throughout.sql
