description: Short jobs churn against a ResourceQuota. Expected to fail, because Kubernetes lets some past it.
timeout: 3m
nodes:
  - {pool: h100, count: 8, gpus: 8}
tenants:
  research: {quota: 24}
  others: {}
load:
  - {name: sweep, tenant: research, jobs: 200, arrival: {poisson: 15/s}, gpus: 2, runtime: {uniform: {min: 500ms, max: 1500ms}}}
  # A busy control plane widens the race.
  - {name: noise, tenant: others, jobs: 700, arrival: {poisson: 50/s}, gpus: 0, runtime: 1s}
