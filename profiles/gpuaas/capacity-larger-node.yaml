scenario:
  name: A larger node strands more
  category: capacity
  requirement: A node of 20 GB runs exactly 3 pods of 6 GB.
  trigger: Five such pods ask for the one node.
  expected: 3 run, and 2 GB is stranded.
  validation: The shares of the jobs that run and that wait at the end.
  inspect: >
    `pods`, beside what `stormgpu plan` predicts.
timeout: 1m
settle: 3s
nodes: {count: 1, gpus: 4, memory: 20GB}
load:
  - {name: pods, jobs: 5, gpus: 0, memory: 6GB, runtime: forever}
checks:
  - outcome: {min: 60%, state: running}
  - outcome: {min: 40%, state: pending}
