scenario:
  name: A job gets its GPU model
  category: admission
  requirement: Jobs land only on the GPU model that they asked for, and one that can never fit says why.
  trigger: Jobs name one of two models, or none. One wants more H100s than there are.
  expected: Each runs on its model, and the one that cannot names the resource.
  validation: The model of every node that was bound, and the reasons of the job that is left.
  inspect: >
    `pods` with `nodes`, and `wait_reasons`.
scheduler: kueue
timeout: 1m
settle: 3s
nodes:
  - {pool: h100, count: 1, gpus: 8, model: H100}
  - {pool: a100, count: 2, gpus: 8, model: A100}
load:
  - {name: new, jobs: 8, gpus: 4, model: H100}
  - {name: old, jobs: 4, gpus: 2, model: A100}
  - {name: either, jobs: 4, gpus: 2}
  - {name: too-large, jobs: 1, pods: 2, gpus: 8, model: H100}
checks:
  - topology_respected
  - outcome: {min: 100%, load: new}
  - outcome: {min: 100%, load: old}
  - outcome: {min: 100%, load: too-large, state: pending}
  - sql: sql/says-why.sql
