description: The profile of the recorded Volcano run. A gang is preempted, a borrower gives way, and the leader dies.
scheduler: volcano
timeout: 2m
settle: 3s
lab:
  replicas: {scheduler: 2}
nodes:
  - {pool: h100, count: 2, gpus: 4}
priorities: {low: 1, high: 9}
tenants:
  vision: {quota: 4, borrow: 4}
  speech: {quota: 4}
load:
  - {name: gang, tenant: vision, priority: low, jobs: 1, pods: 2, gpus: 4, runtime: 8s}
  - {name: urgent, tenant: vision, priority: high, jobs: 1, start: 4s, gpus: 4}
  - {name: owner, tenant: speech, jobs: 1, start: 12s, gpus: 4, kind: Pod}
  - {name: late, tenant: speech, jobs: 1, start: 18s, gpus: 0, cpu: 1}
faults:
  - {at: 17s, kind: controller-kill, target: scheduler}
checks:
  - failover_time: {max: 1m}
