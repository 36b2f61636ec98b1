scenario:
  name: Low priority is not starved
  category: admission
  requirement: >
    Urgent work floods the cluster. Kueue ages nothing, so low-priority work needs a quota of its own to start.
  trigger: Urgent jobs ask for twice the cluster. Two low jobs, of a tenant with a quota, arrive meanwhile.
  expected: The low jobs start within 12 s.
  validation: Their longest wait.
  inspect: >
    `stormgpu explain RUN background-0`.
scheduler: kueue
# The flood is not waited out.
timeout: 19s
nodes:
  - {pool: h100, count: 2, gpus: 8}
priorities: {low: 10, urgent: 1000}
tenants:
  serving: {}
  research: {quota: 4}
# With `--set load.background.tenant=serving` the low jobs starve, and the run says so.
load:
  - {name: flood, tenant: serving, priority: urgent, jobs: 48, arrival: {constant: 4/s}, gpus: 4, runtime: 2s}
  - {name: background, tenant: research, priority: low, jobs: 2, start: 4s, gpus: 4, runtime: 2s}
requires:
  - demand: {min: 1.5, load: background}
checks:
  - starvation: {max: 12s, priority: low}
