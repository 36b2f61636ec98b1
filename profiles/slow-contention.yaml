description: The demand of contention in a quarter of the jobs, each four times as long, so that 2 cores can keep up.
seed: 7
timeout: 5m
nodes:
  - {pool: h100, count: 16, gpus: 8, cpu: 96, memory: 768Gi, model: H100}
priorities:
  batch: 10
  standard: {value: 100, preempts: false}
  urgent: 1000
tenants:
  vision: {}
  speech: {}
  research: {quota: 32}
load:
  - {name: pretrain, tenant: research, priority: urgent, jobs: 1, pods: 4, gpus: 8, runtime: 8s}
  - {name: sweep, tenant: research, priority: standard, jobs: 16, start: 2s, gpus: 2, runtime: 4s}
  - name: finetune
    tenant: vision
    priority: batch
    jobs: 316
    start: 1s
    arrival: {poisson: 12.5/s}
    gpus: {choice: {1: 75, 2: 20, 4: 5}}
    runtime: {lognormal: {median: 10s, p95: 24s}}
  - name: transcribe
    tenant: speech
    priority: standard
    jobs: 175
    start: 1s
    arrival: {poisson: 7/s}
    gpus: {choice: {1: 80, 2: 20}}
    runtime: {lognormal: {median: 8s, p95: 20s}}
checks:
  - gpu_allocation: {min: 70%}
  - starvation: {max: 2m}
