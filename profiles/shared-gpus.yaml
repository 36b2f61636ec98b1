description: Four pods each claim 60% of a GPU, on a node of four that DRA can share. Kubernetes 1.34 places only one.
scheduler: dra
nodes: {count: 1, gpus: 4, split: shares}
load:
  - {name: share, jobs: 4, gpus: 0.6, runtime: forever}
