description: A little of everything on two nodes, in a few seconds. It is where a hunt can start.
nodes:
  - {pool: gpu, count: 2, gpus: 8}
priorities: {low: 10, high: 1000}
cohorts:
  company: {}
  research: {parent: company, quota: 2}
  product: {parent: company}
tenants:
  vision: {quota: 6, borrow: unlimited, cohort: research}
  speech: {quota: 8, borrow: 4, cohort: product}
load:
  - {name: sweep, tenant: vision, priority: low, jobs: 6, arrival: {poisson: 2/s}, gpus: {choice: {1: 1, 2: 2}}, runtime: 3s}
  - {name: train, tenant: speech, priority: low, jobs: 2, arrival: {constant: 1/s}, pods: 2, gpus: 2, runtime: 4s}
  - {name: serve, tenant: vision, priority: high, jobs: 2, start: 2s, arrival: {constant: 1/s}, gpus: 2, runtime: 2s}
  - {name: tune, tenant: speech, priority: high, jobs: 2, start: 5s, arrival: {constant: 1/s}, gpus: 4, runtime: 2s}
