description: Two nodes die under load and come back empty. Their jobs must run again elsewhere.
timeout: 3m
nodes:
  - {pool: h100, count: 8, gpus: 8, racks: 2}
load:
  - {name: train, jobs: 8, gpus: 4, runtime: 9s}
  - {name: steady, jobs: 120, arrival: {constant: 5/s}, gpus: 1, runtime: 1s}
faults:
  - {at: 5s, kind: node-loss, count: 2, for: 12s}
checks:
  - recovery_time: {max: 45s}
  - throughput_recovers: {min: 80%, within: 5s}
  # At most 16 GPUs for 5 seconds.
  - work_lost: {max: 80}
