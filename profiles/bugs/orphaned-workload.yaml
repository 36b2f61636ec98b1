description: Kueue keeps the quota of a Job that was deleted without its dependents.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: train, tenant: a, jobs: 1, gpus: 4, runtime: 3s}
faults:
  - {when: {running: 1}, kind: object-delete, object: Job/train-0, propagation: Orphan}
