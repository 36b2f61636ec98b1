scenario:
  name: Two gangs do not deadlock
  category: fragmentation
  level: MUST
  requirement: Two gangs, each of several nodes, that fit only one at a time both finish.
  trigger: >
    One gang arrives while a node is taken. A higher one, which does not preempt, is waiting by the time that node is
    free.
  expected: One runs whole, and then the other.
  validation: Both succeed, and neither is left partly bound.
  inspect: >
    `node` and `bound_s` of the gangs' pods.
timeout: 1m
settle: 3s
nodes: {count: 2, gpus: 4}
priorities:
  low: {value: 10, preempts: false}
  high: {value: 1000, preempts: false}
load:
  - {name: blocker, priority: high, jobs: 1, gpus: 4, runtime: 4500ms}
  - {name: first, priority: low, jobs: 1, start: 1200ms, pods: 2, gpus: 4, runtime: 500ms}
  - {name: second, priority: high, jobs: 1, start: 2500ms, pods: 2, gpus: 4, runtime: 500ms}
requires:
  - demand: {min: 2.5, load: second}
checks:
  - outcome: {min: 100%}
  - gang_all_or_nothing: {within: 2s}
