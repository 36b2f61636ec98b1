scenario:
  name: Spare GPUs divide by weight
  category: experiments
  level: MAY
  requirement: Borrowers share the spare GPUs in proportion to their weights.
  trigger: Two tenants with no GPUs of their own, of weights 1 and 3, each ask for all 8. The lighter one comes first.
  expected: They end up with 2 and 6.
  validation: Jain's index over GPU time for each unit of weight.
  inspect: >
    `allocation` by tenant.
  needs: [weight]
timeout: 1m
settle: 8s
watch_skew: 1s
nodes: {count: 2, gpus: 4}
tenants:
  light: {weight: 1}
  heavy: {weight: 3}
load:
  - {name: light, tenant: light, jobs: 8, runtime: forever}
  - {name: heavy, tenant: heavy, jobs: 8, start: 200ms, runtime: forever}
requires:
  - demand: {min: 2}
checks:
  - fairness: {min: 90%}
