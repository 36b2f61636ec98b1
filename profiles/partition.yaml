description: A rack of nodes, and then the leading scheduler, are cut off from the API server.
timeout: 3m
lab:
  replicas: {scheduler: 2}
nodes:
  - {pool: h100, count: 8, gpus: 8, racks: 4}
load:
  - {name: train, jobs: 8, start: 2s, gpus: 2, runtime: 6s}
  - {name: steady, jobs: 120, arrival: {constant: 5/s}, gpus: 1, runtime: 1s}
faults:
  - {at: 4s, kind: partition, rack: h100-rack-1, for: 11s}
  - {at: 12s, kind: partition, target: scheduler, for: 7s}
checks:
  - failover_time: {max: 15s}
  - recovery_time: {max: 45s}
