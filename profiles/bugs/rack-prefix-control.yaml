# https://github.com/kubernetes-sigs/kueue/pull/14451
description: As rack-prefix, with no rack whose name starts with that of another.
scheduler: kueue
lab: {kueue: v0.17.8}
timeout: 45s
settle: 15s
nodes: {count: 18, racks: 9}
tenants: {a: {quota: 176}}
load:
  - {name: zero, tenant: a, jobs: 1, pods: 2, gpus: 8, topology: rack, runtime: forever}
  - {name: one, tenant: a, jobs: 1, start: 2s, pods: 2, gpus: 8, topology: rack, runtime: forever}
faults:
  - {at: 5s, kind: node-loss, nodes: [gpu-2]}
