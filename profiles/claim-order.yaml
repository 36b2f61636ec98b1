description: Three pods wait for one node. Under DRA, which of them gets it when it comes free varies from run to run.
scheduler: dra
repeat: 10
timeout: 1m
nodes: {count: 1, gpus: 4}
priorities:
  low: {value: 10, preempts: false}
  high: {value: 1000, preempts: false}
load:
  - {name: blocker, priority: high, jobs: 1, gpus: 4, runtime: 4500ms}
  - {name: low, priority: low, jobs: 2, start: 1200ms, arrival: {burst: {size: 1, every: 1200ms}}, gpus: 4, runtime: 500ms}
  - {name: high, priority: high, jobs: 1, start: 3s, gpus: 4, runtime: 500ms}
checks:
  - determinism: {order: 100%}
