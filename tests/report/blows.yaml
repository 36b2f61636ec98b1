description: One job is preempted, one is starved, and one loses its node.
nodes:
  - {pool: a, count: 2, gpus: 8}
  - {pool: b, count: 1, gpus: 0}
priorities: {low: 1, high: 100}
settle: 3s
timeout: 25s
tenants: {vision: {}, speech: {quota: 8}}
load:
  - {name: hog, tenant: speech, priority: high, jobs: 1, gpus: 6, runtime: forever}
  - {name: starved, tenant: speech, priority: low, jobs: 1, gpus: 4, start: 2s}
  - {name: small, tenant: speech, priority: low, jobs: 2, gpus: 1, start: 3s}
  - {name: victim, tenant: vision, priority: low, jobs: 1, gpus: 8, start: 1s, runtime: forever, grace: 1s}
  - {name: urgent, tenant: vision, priority: high, jobs: 1, gpus: 8, start: 5s, runtime: forever}
faults:
  # The node of the urgent job, or where that cannot preempt, of its victim.
  - {at: 10s, kind: node-loss, pick: busiest, for: 10s}
checks:
  - starvation: {max: 10s, load: starved}
