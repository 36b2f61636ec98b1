description: Jobs land only on the GPU model that they asked for, and one that can never fit says why.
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
