scenario:
  name: Idle GPUs are found
  category: experiments
  level: MAY
  requirement: GPUs that are held and not used are detected, and taken back where the scheduler has a policy for that.
  trigger: One job holds half of the node and does nothing, another works, and a third waits.
  expected: The samples single out the idle job. None of the four schedulers acts on utilisation, so it keeps its GPUs.
  validation: GPU samples are joined to their jobs. On real nodes that takes `--dcgm` or `--agent`.
  inspect: >
    `stormgpu sql RUN held-but-idle`.
timeout: 1m
settle: 3s
nodes: {count: 1, gpus: 4}
load:
  - {name: idle, jobs: 1, gpus: 2, runtime: forever, utilization: 0%}
  - {name: busy, jobs: 1, gpus: 2, runtime: forever}
  - {name: waiter, jobs: 1, start: 1500ms, gpus: 2}
requires:
  - demand: {min: 1.5, load: waiter}
  - sql: sql/both-sampled.sql
checks:
  - sql: sql/idle-singled-out.sql
