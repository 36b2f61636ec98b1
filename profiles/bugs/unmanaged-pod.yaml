description: Kueue does not retry a topology-aware job when a pod that it does not manage leaves the node.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
kueue: {topology_aware: true}
tenants:
  a: {quota: 8}
load:
  - {name: stranger, kind: Pod, bypass: queue, jobs: 1, gpus: 8, runtime: 6s}
  - {name: train, tenant: a, jobs: 1, start: 3s, gpus: 8, runtime: forever}
