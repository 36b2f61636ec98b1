scenario:
  name: A floor protects a class
  category: workloads
  requirement: A critical class with a floor keeps its p95 wait while ad-hoc load jumps fivefold.
  trigger: Ad-hoc jobs that never end come five times as fast, and ask for more than the whole cluster.
  expected: They stop short of the floor, and critical jobs start as before.
  validation: The waits of the critical jobs.
  inspect: >
    `classes`, `allocation` and `quotas`.
timeout: 1m
settle: 4s
nodes: {count: 2, gpus: 4}
classes:
  critical: {floor: 4}
  adhoc: {}
load:
  - {name: critical, class: critical, jobs: 8, arrival: {constant: 1/s}, runtime: 500ms}
  - {name: adhoc, class: adhoc, jobs: 16, arrival: {spike: {base: 1/s, peak: 5/s, at: 2s, for: 3s}}, runtime: forever}
requires:
  - demand: {min: 1.5}
checks:
  - queue_wait: {p95: 3s, tenant: critical}
