scenario:
  name: A dashboard would be right
  category: observability
  level: SHOULD
  requirement: The metrics that a dashboard draws agree with the API, within a stated lag.
  trigger: Two tenants take GPUs, one job waits, and one gives its GPUs back.
  expected: GPUs by tenant and the number waiting follow within 2 s.
  validation: Each scrape is held against the pods and jobs.
  inspect: >
    `reported`, `allocation` and `queue_depth`.
  needs: [usage metrics]
timeout: 1m
settle: 4s
watch_skew: 1s
metrics: true
nodes: {count: 1, gpus: 4}
tenants: {vision: {}, speech: {}}
load:
  - {name: vision, tenant: vision, jobs: 1, runtime: forever}
  - {name: speech, tenant: speech, jobs: 1, gpus: 2, runtime: 3s}
  - {name: waiter, tenant: speech, jobs: 1, start: 1500ms, gpus: 4}
requires:
  - metrics_scraped
checks:
  - reports_agree: {measure: gpus, within: 2s}
  - reports_agree: {measure: pending, within: 2s}
