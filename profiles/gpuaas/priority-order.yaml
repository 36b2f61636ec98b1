scenario:
  name: Higher priority starts first
  category: scheduling
  level: MUST
  requirement: Freed GPUs go to the waiting job of the highest priority.
  trigger: A blocker fills the node. Low jobs queue behind it, then high ones that do not preempt.
  expected: When the blocker ends, both high jobs start before either low one.
  validation: Each grant is held against the jobs that were waiting at that moment.
  inspect: The order of `started_s` in `jobs`.
timeout: 1m
watch_skew: 1s
nodes: {count: 1, gpus: 4}
priorities:
  low: {value: 10, preempts: false}
  high: {value: 1000, preempts: false}
load:
  - {name: blocker, priority: high, jobs: 1, gpus: 4, runtime: 5500ms}
  - {name: low, priority: low, jobs: 2, start: 1500ms, gpus: 2, runtime: 1500ms}
  - {name: high, priority: high, jobs: 2, start: 2600ms, gpus: 2, runtime: 1500ms}
requires:
  - demand: {min: 3, load: high}
checks:
  - priority_order: {within: 1s}
  - outcome: {min: 100%}
