description: The profile of the recorded Volcano run. A gang is preempted, a borrower gives way, and the leader dies.
scheduler: volcano
timeout: 1m
settle: 3s
lab:
  replicas: {scheduler: 2}
nodes:
  - {pool: h100, count: 2, gpus: 4}
priorities: {low: 1, high: 9}
tenants:
  vision: {quota: 4}
  speech: {quota: 4}
  guest: {quota: 0, borrow: 4}
load:
  - {name: gang, tenant: vision, priority: low, jobs: 1, pods: 2, gpus: 2, runtime: 8s}
  - {name: guest, tenant: guest, jobs: 1, gpus: 4, kind: Pod, runtime: forever}
  - {name: urgent, tenant: vision, priority: high, jobs: 1, start: 5s, gpus: 2}
  - {name: owner, tenant: speech, jobs: 1, start: 10s, gpus: 4}
  - {name: late, tenant: speech, jobs: 1, start: 16s}
faults:
  - {at: 15s, kind: controller-kill, target: scheduler}
checks:
  - failover_time: {max: 1m}
