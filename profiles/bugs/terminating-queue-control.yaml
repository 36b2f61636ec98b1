description: As terminating-queue, but nothing ends once it is being deleted.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: long, tenant: a, jobs: 1, gpus: 2, runtime: forever}
  - {name: short, tenant: a, jobs: 1, gpus: 4, runtime: 4s}
faults:
  - {at: 9s, kind: object-delete, object: ClusterQueue/a}
