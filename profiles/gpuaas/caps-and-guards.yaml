scenario:
  name: Caps and guards hold
  category: workloads
  requirement: A concurrency limit, a maximum wait, a run-time limit and a budget all hold.
  trigger: A job that would never end takes a node. One class sends twice its concurrency, and another needs a whole node.
  expected: Two jobs run at a time, the runaway is ended within its budget, and the last job starts in time.
  validation: The jobs that run at once, the waits, and each class's GPU time and cost.
  inspect: >
    `classes` and `pods`.
timeout: 1m
settle: 6s
nodes: {count: 2, gpus: 4}
classes:
  runaway: {time_limit: 3s, price: 3/h, budget: 0.02}
  sweep: {concurrency: 2, price: 1/h}
  prompt: {max_wait: 10s, price: 6/h}
load:
  - {name: runaway, class: runaway, jobs: 1, gpus: 4, runtime: forever}
  - {name: sweep, class: sweep, jobs: 4, start: 1s, runtime: 2s}
  - {name: prompt, class: prompt, jobs: 1, start: 2500ms, gpus: 4, runtime: 500ms}
checks:
  - jobs_running: {max: 2, tenant: sweep}
  - outcome: {min: 100%, tenant: sweep}
  - time_limit_kept: {within: 2s}
