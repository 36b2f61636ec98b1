description: As orphaned-workload, but the dependents are deleted too.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: train, tenant: a, jobs: 1, gpus: 4, runtime: 3s}
faults:
  - {when: {running: 1}, kind: object-delete, object: Job/train-0, propagation: Background}
