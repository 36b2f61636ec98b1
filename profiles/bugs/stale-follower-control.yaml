description: As stale-follower, but the first job ends by itself.
scheduler: kueue
lab: {kueue: v0.17.0, replicas: {kueue: 2}}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: first, tenant: a, jobs: 1, gpus: 8, runtime: 4s}
  - {name: second, tenant: a, jobs: 1, start: 8s, gpus: 8}
faults:
  - {at: 6s, kind: controller-kill, target: kueue}
