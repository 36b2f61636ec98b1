scenario:
  name: Contention shows in the metrics
  category: observability
  level: SHOULD
  requirement: Under contention, the scheduler's metrics of pending work and of preemptions go up.
  trigger: Low pods fill the node, and more queue. An urgent job then preempts.
  expected: Both metrics rise above where they began.
  validation: They are scraped twice a second.
  inspect: >
    `reported`, and the raw series in `metrics`.
  needs: [preemption]
timeout: 1m
settle: 2s
metrics: true
nodes: {count: 1, gpus: 4}
priorities: {low: 10, urgent: 1000}
load:
  - {name: low, priority: low, kind: Pod, jobs: 4, start: 600ms, gpus: 2, runtime: forever}
  - {name: urgent, priority: urgent, jobs: 1, start: 3s, gpus: 2, runtime: forever}
requires:
  - metrics_scraped
  - preempted: {min: 1}
checks:
  - sql: sql/metrics-rise.sql
