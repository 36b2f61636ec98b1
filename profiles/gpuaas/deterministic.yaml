scenario:
  name: The same input, the same order
  category: reliability
  level: MUST
  requirement: Identical inputs lead to the same admissions, in the same order.
  trigger: Three jobs of two priorities queue behind a blocker and then run one at a time. All is done twice.
  expected: They run in the same order both times.
  validation: The runs are compared decision by decision. Placement is reported, and not judged.
  inspect: The `determinism` rows of the summary.
repeat: 2
timeout: 1m
nodes: {count: 1, gpus: 4}
priorities:
  low: {value: 10, preempts: false}
  high: {value: 1000, preempts: false}
load:
  - {name: blocker, priority: high, jobs: 1, gpus: 4, runtime: 4500ms}
  - {name: low, priority: low, jobs: 2, start: 1200ms, arrival: {burst: {size: 1, every: 1200ms}}, gpus: 4, runtime: 500ms}
  - {name: high, priority: high, jobs: 1, start: 3s, gpus: 4, runtime: 500ms}
requires:
  - demand: {min: 4}
checks:
  - determinism: {ran: 100%, order: 100%}
