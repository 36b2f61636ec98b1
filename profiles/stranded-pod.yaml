description: Two of a job's three pods fit, and are enough to start. Expected to fail, since KAI never places the third.
scheduler: kai
timeout: 60s
nodes: {count: 2, gpus: 8}
load:
  - {name: elastic, jobs: 1, pods: 3, min_pods: 2, gpus: 8, runtime: 3s}
