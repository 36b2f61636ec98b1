description: A few jobs on a small cluster, to show that everything works.
timeout: 1m
nodes:
  - {pool: h100, count: 2, gpus: 8, cpu: 96, memory: 768Gi, model: H100}
tenants:
  vision: {quota: 32}
  speech: {}
load:
  - {name: finetune, tenant: vision, jobs: 24, gpus: 1, runtime: 1s}
  - {name: train, tenant: speech, jobs: 2, pods: 2, gpus: 2, runtime: 1s}
checks:
  - queue_wait: {max: 30s}
