description: Volcano makes no pods for a job if its controller first sees the PodGroup already admitted.
scheduler: volcano
lab: {volcano: v1.14.4}
timeout: 30s
nodes: {count: 1, gpus: 4}
load:
  - {name: train, jobs: 1, start: 2s, gpus: 4, runtime: 1s}
faults:
  - {at: 1s, kind: relist, target: volcano-controller, resource: podgroups, for: 5s}
