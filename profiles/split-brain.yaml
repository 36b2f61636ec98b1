description: Two active schedulers with no leader election. Expected to fail, since they hand out the same GPUs.
timeout: 1m
settle: 3s
lab:
  replicas: {scheduler: 2}
  leader_election: false
nodes:
  - {pool: h100, count: 24, gpus: 8}
load:
  - {name: train, kind: Pod, jobs: 150, gpus: {choice: {1: 40, 2: 30, 4: 30}}, runtime: forever}
