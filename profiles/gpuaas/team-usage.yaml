scenario:
  name: Reported usage is true
  category: observability
  level: MUST
  requirement: What the scheduler reports of each tenant's usage agrees with the pods.
  trigger: Two tenants take different numbers of GPUs, and one gives its own back.
  expected: The status of each quota or queue follows within 2 s.
  validation: That status is held against the pods twice a second.
  inspect: >
    `reported` and `allocation`.
timeout: 1m
settle: 4s
watch_skew: 1s
nodes: {count: 2, gpus: 4}
tenants:
  vision: {quota: 4}
  speech: {quota: 4}
load:
  - {name: vision, tenant: vision, jobs: 3, arrival: {constant: 5/s}, runtime: forever}
  - {name: speech, tenant: speech, jobs: 1, gpus: 2, runtime: 3s}
checks:
  - reports_agree: {measure: gpus, source: status, within: 2s}
