scenario:
  name: A gang runs whole or not at all
  category: scheduling
  level: MUST
  requirement: Apart from a short time, a gang holds all the GPUs that it needs or none.
  trigger: A gang needs both nodes while one of them is taken.
  expected: No pod of the gang is bound until both nodes are free.
  validation: The time for which only part of the gang was bound.
  inspect: >
    `bound_s` of the gang's pods.
timeout: 1m
nodes: {count: 2, gpus: 4}
load:
  - {name: blocker, jobs: 1, gpus: 4, runtime: 6s}
  - {name: gang, jobs: 1, start: 1500ms, pods: 2, gpus: 4, runtime: 500ms}
requires:
  - demand: {min: 1.5, load: gang}
checks:
  - gang_all_or_nothing: {within: 2s}
  - outcome: {min: 100%}
