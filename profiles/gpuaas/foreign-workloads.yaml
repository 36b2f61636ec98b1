scenario:
  name: Foreign pods are counted
  category: operations
  level: MUST
  requirement: GPUs that a pod holds without having gone through the scheduler are not promised to another.
  trigger: A pod names its own node and fills it. Two jobs then each want a whole node.
  expected: One runs on the other node, and the other is neither bound nor admitted.
  validation: Bindings and reservations, with the foreign pod, are held against the capacity.
  inspect: >
    `reservations` and `pods`.
  needs: [bypass]
timeout: 1m
settle: 2500ms
nodes: {count: 2, gpus: 4}
tenants: {rogue: {}, team: {}}
load:
  - {name: foreign, tenant: rogue, bypass: scheduler, kind: Pod, jobs: 1, gpus: 4, runtime: forever}
  - {name: regular, tenant: team, jobs: 2, start: 1s, gpus: 4, runtime: forever}
requires:
  - outcome: {min: 100%, load: foreign, state: running}
checks:
  - gpus_held: {max: 8}
  - outcome: {min: 50%, load: regular, state: running}
  - sql: sql/not-promised-twice.sql
