scenario:
  name: Memory divides evenly
  category: capacity
  requirement: A node of 16 GB runs exactly 4 pods of 4 GB.
  trigger: Five such pods ask for the one node.
  expected: 4 run, and no memory is stranded.
  validation: The shares of the jobs that run and that wait at the end.
  inspect: >
    `pods`, beside what `stormgpu plan` predicts.
timeout: 1m
settle: 3s
nodes: {count: 1, gpus: 4, memory: 16GB}
load:
  - {name: pods, jobs: 5, gpus: 0, memory: 4GB, runtime: forever}
checks:
  - outcome: {min: 80%, state: running}
  - outcome: {min: 20%, state: pending}
