scenario:
  name: A job starts smaller
  category: admission
  requirement: A reducible job starts with the pods that its quota allows, and never with fewer than its minimum.
  trigger: Two jobs of 8 pods find room for 6. One needs at least 4, the other 7.
  expected: The first starts with 6 pods, and the second with none.
  validation: The pods that each ran at once.
  inspect: >
    `reservations` and `pods`.
  needs: [min_pods]
scheduler: kueue
timeout: 1m
settle: 3s
tenants:
  vision: {quota: 8}
load:
  - {name: resident, tenant: vision, jobs: 2, runtime: forever}
  - {name: reducible, tenant: vision, jobs: 1, start: 2s, pods: 8, min_pods: 4, runtime: 2s}
  - {name: demanding, tenant: vision, jobs: 1, start: 2s, pods: 8, min_pods: 7, runtime: 2s}
checks:
  - outcome: {min: 100%, load: reducible}
  - outcome: {min: 100%, load: demanding, state: pending}
  - gang_all_or_nothing
  - sql: sql/six-pods.sql
