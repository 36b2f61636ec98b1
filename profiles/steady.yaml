description: Short jobs arrive for 20 s at a cluster with room for all. `stormgpu rate steady` finds how fast they may come.
timeout: 3m
nodes:
  - {pool: h100, count: 32, gpus: 8}
load:
  - {name: work, jobs: 200, arrival: {poisson: 10/s}, runtime: 1s}
checks:
  - queue_wait: {p95: 3s}
