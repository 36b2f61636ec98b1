scenario:
  name: A large job is not starved by small ones
  category: scheduling
  level: SHOULD
  requirement: A large opportunistic job starts although small ones keep coming.
  trigger: >
    Small jobs arrive faster than they end, so the node is never empty. A gang that needs all of it joins the queue.
  expected: GPUs are gathered for the gang, and it starts long before the stream dries up.
  validation: The gang's wait.
  inspect: >
    `stormgpu explain RUN large-0` names the jobs that went ahead.
timeout: 2m
nodes: {count: 1, gpus: 4}
priorities: {spare: 1}
tenants:
  guest: {order: strict}
volcano: {sla: 1s}
load:
  - {name: small, tenant: guest, priority: spare, jobs: 22, arrival: {constant: 2/s}, runtime: 1700ms}
  - {name: large, tenant: guest, priority: spare, jobs: 1, start: 2200ms, pods: 4}
requires:
  - demand: {min: 1.5, load: large}
checks:
  - starvation: {max: 8s, load: large}
