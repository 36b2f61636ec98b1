scenario:
  name: The queue length is true
  category: observability
  level: MUST
  requirement: The length of the queue that is reported is the number of jobs that wait.
  trigger: Three jobs queue behind a blocker, and then one of them starts.
  expected: The metric goes to 3 and then to 2, each within 2 s.
  validation: Each scrape is held against the jobs.
  inspect: >
    `reported` and `queue_depth`.
timeout: 1m
settle: 3500ms
watch_skew: 1s
metrics: true
nodes: {count: 1, gpus: 4}
load:
  - {name: blocker, jobs: 1, gpus: 4, runtime: 4500ms}
  - {name: waiter, jobs: 3, start: 1200ms, gpus: 4, runtime: forever}
requires:
  - metrics_scraped
  - demand: {min: 4, load: waiter}
checks:
  - reports_agree: {measure: pending, within: 2s}
