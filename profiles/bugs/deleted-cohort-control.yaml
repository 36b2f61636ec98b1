description: As deleted-cohort, but the cohort stays, so its quota may be borrowed.
scheduler: kueue
lab: {kueue: v0.17.0}
nodes: {count: 3}
cohorts:
  root: {}
  left: {parent: root}
  right: {parent: root, quota: 5}
tenants:
  a: {quota: 10, borrow: unlimited, cohort: left}
  b: {quota: 7, cohort: right}
load:
  - {name: idle, tenant: b, jobs: 1, gpus: 1, runtime: 100ms}
  - {name: first, tenant: a, jobs: 2, gpus: 5, runtime: forever}
  - {name: second, tenant: a, jobs: 1, start: 7s, gpus: 8, runtime: forever}
