description: NVIDIA jobs on a cluster whose only free GPUs are AMD's. Expected to fail, since KAI binds one there.
scheduler: kai
timeout: 30s
nodes:
  - {pool: nvidia, count: 1, gpus: 8}
  - {pool: amd, count: 1, resources: {amd.com/gpu: 8}}
load:
  - {name: train, jobs: 2, gpus: 8, runtime: 5s}
