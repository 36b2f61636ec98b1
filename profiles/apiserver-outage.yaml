description: The only API server is killed under load and comes back. No job may be lost or doubled.
timeout: 3m
nodes:
  - {pool: h100, count: 4, gpus: 8}
load:
  - {name: steady, jobs: 120, arrival: {constant: 6/s}, gpus: {choice: {1: 70, 2: 30}}, runtime: 1s}
faults:
  - {at: 5s, kind: controller-kill, target: apiserver, for: 5s}
checks:
  - failover_time: {max: 30s}
  - queue_wait: {max: 5s, phase: before}
