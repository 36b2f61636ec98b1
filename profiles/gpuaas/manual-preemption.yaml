scenario:
  name: An operator stops a job
  category: experiments
  level: MAY
  requirement: An operator can stop a job of their choice, and its GPUs go to the next in line.
  trigger: Two jobs fill the node and two wait. The operator deletes one of those that run.
  expected: The first waiter starts. The other holder and the other waiter stay as they were.
  validation: The state of each job at the end.
  inspect: >
    `faults`, and `stormgpu explain RUN next-0`.
timeout: 1m
settle: 2500ms
nodes: {count: 1, gpus: 4}
tenants:
  team: {order: strict}
load:
  - {name: chosen, tenant: team, jobs: 1, gpus: 2, runtime: forever}
  - {name: spared, tenant: team, jobs: 1, gpus: 2, runtime: forever}
  - {name: next, tenant: team, jobs: 1, start: 1200ms, gpus: 2, runtime: forever}
  - {name: last, tenant: team, jobs: 1, start: 2400ms, gpus: 2, runtime: forever}
faults:
  - {at: 4500ms, kind: job-stop, job: chosen-0}
requires:
  - demand: {min: 2, load: last}
  - queue_wait: {max: 4s, load: chosen}
checks:
  - outcome: {min: 100%, load: next, state: running}
  - outcome: {min: 100%, load: spared, state: running}
  - queue_wait: {max: 8s, load: next}
