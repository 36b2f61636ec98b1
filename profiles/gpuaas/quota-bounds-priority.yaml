scenario:
  name: Priority does not get past a quota
  category: quota
  level: MUST
  requirement: Not even the highest priority takes a tenant beyond its quota.
  trigger: A tenant with a quota of 4 asks for 8 GPUs at the highest priority. Another has low work on 2 GPUs.
  expected: The first gets 4, and the second is left alone.
  validation: The most GPUs that the urgent jobs held, and the preemptions of the low ones.
  inspect: >
    `quotas` and `preemptions`.
timeout: 1m
settle: 2s
nodes: {count: 2, gpus: 4}
priorities: {low: 10, urgent: 1000}
tenants:
  loud: {quota: 4}
  quiet: {quota: 4}
load:
  - {name: low, tenant: quiet, priority: low, jobs: 2, runtime: forever}
  - {name: urgent, tenant: loud, priority: urgent, jobs: 8, start: 1s, arrival: {constant: 5/s}, runtime: forever}
requires:
  - demand: {min: 1.25, load: urgent}
checks:
  - gpus_held: {max: 4, load: urgent}
  - outcome: {min: 50%, load: urgent, state: running}
  - preemption_churn: {max: 0, load: low}
