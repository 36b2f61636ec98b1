scenario:
  name: GPUs run out before memory
  category: capacity
  requirement: A node of 64 GB and 4 GPUs runs exactly 4 pods of 10 GB and 1 GPU.
  trigger: Five such pods ask for the one node.
  expected: 4 run, and 24 GB is stranded.
  validation: The shares of the jobs that run and that wait at the end.
  inspect: >
    `pods`, beside what `stormgpu plan` predicts.
timeout: 1m
settle: 3s
nodes: {count: 1, gpus: 4, memory: 64GB}
load:
  - {name: pods, jobs: 5, gpus: 1, memory: 10GB, runtime: forever}
checks:
  - outcome: {min: 80%, state: running}
  - outcome: {min: 20%, state: pending}
