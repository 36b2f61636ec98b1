# https://github.com/volcano-sh/volcano/issues/3725
description: As share-deadlock, where one queue wants 4. Both jobs start.
scheduler: volcano
lab: {volcano: v1.14.4}
settle: 20s
nodes: {count: 1, gpus: 10}
tenants:
  a: {weight: 1}
  b: {weight: 1}
load:
  - {name: first, tenant: a, jobs: 1, gpus: 6, runtime: 5s}
  - {name: second, tenant: a, jobs: 1, start: 3s, gpus: 6}
  - {name: third, tenant: b, jobs: 1, start: 3s, gpus: 4}
