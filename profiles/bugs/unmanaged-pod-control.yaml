description: As unmanaged-pod, but the pod is gone before the job comes.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
kueue: {topology_aware: true}
tenants:
  a: {quota: 8}
load:
  - {name: stranger, kind: Pod, bypass: queue, jobs: 1, gpus: 8, runtime: 1s}
  - {name: train, tenant: a, jobs: 1, start: 3s, gpus: 8, runtime: forever}
