scenario:
  name: Batch work meets its deadline in a window
  category: workloads
  requirement: Batch work whose share is raised inside a window meets its deadline.
  trigger: Batch jobs arrive that would take 24 s at their usual cap of one GPU, beside a stream of interactive ones.
  expected: The window gives them 6 GPUs, and all are done within 15 s.
  validation: The deadline hit ratio.
  inspect: >
    `classes`, `deadlines` and `quotas`.
timeout: 22s
nodes: {count: 2, gpus: 4}
classes:
  interactive: {}
  batch: {cap: 1, deadline: 15s, windows: [{from: 2s, to: 20s, floor: 6, cap: 6}]}
load:
  - {name: interactive, class: interactive, jobs: 6, arrival: {constant: 1/s}, runtime: 500ms}
  - {name: nightly, class: batch, jobs: 12, start: 3s, runtime: 2s}
checks:
  - deadlines_met: {min: 100%}
  - gpus_held: {max: 6, tenant: batch}
