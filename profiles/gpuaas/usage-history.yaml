scenario:
  name: Reported usage adds up
  category: observability
  level: SHOULD
  requirement: A tenant's GPU time, added up from what was reported, is what its pods really had.
  trigger: Two tenants run jobs of different sizes and lengths.
  expected: The totals differ by no more than the lag of a report explains.
  validation: The status of each quota or queue is integrated over the run.
  inspect: >
    `quotas` and `tenant_usage`.
timeout: 1m
settle: 2s
watch_skew: 1s
nodes: {count: 2, gpus: 4}
tenants:
  vision: {quota: 4}
  speech: {quota: 4}
load:
  - {name: vision, tenant: vision, jobs: 3, arrival: {constant: 5/s}, runtime: 9s}
  - {name: speech, tenant: speech, jobs: 1, gpus: 2, runtime: 8s}
checks:
  - usage_adds_up: {max: 25%}
