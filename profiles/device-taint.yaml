description: DRA serves nvidia.com/gpu. GPUs are tainted under running jobs, which must be evicted and run again elsewhere.
timeout: 3m
lab: {kubernetes: "1.37"}
nodes:
  - {pool: h100, count: 4, gpus: 8, served_by: dra}
load:
  - {name: train, jobs: 6, gpus: 4, runtime: 9s}
  - {name: steady, jobs: 40, arrival: {constant: 2/s}, gpus: 1, runtime: 1s}
faults:
  - {at: 4s, kind: gpu-failure, method: taint, gpus: 2, pick: busiest, for: 14s}
checks:
  - recovery_time: {max: 30s}
