description: Two teams ask for more GPUs than there are.
seed: 7
timeout: 3m
lab: {kubernetes: 1.34.3, replicas: {scheduler: 2}}
nodes:
  - {pool: h100, count: 16, gpus: 8, cpu: 96, memory: 768Gi, model: H100}
priorities: {batch: 10, urgent: 1000}
tenants:
  vision: {quota: 64}
  speech: {}
load:
  - name: finetune
    tenant: vision
    priority: batch
    jobs: 1500
    start: 0s
    arrival: {poisson: 25/s}
    pods: 1
    gpus: {choice: {1: 70, 2: 20, 8: 10}}
    cpu: 4
    memory: 16Gi
    runtime: {lognormal: {median: 2s, p95: 8s}}
  - {name: replay, trace: ../plan/data/jobs.csv, speedup: 1000, limit: 5000}
faults:
  - {at: 15s, kind: node-loss, count: 2, for: 20s}
  - {at: 40s, kind: controller-kill, target: scheduler}
  - {at: 55s, kind: partition, target: scheduler, for: 10s}
checks:
  - queue_wait: {p95: 10s, priority: urgent}
  - recovery_time: {max: 45s}
