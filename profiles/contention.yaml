description: Three teams ask for twice the GPUs there are; one runs into its quota, and urgent work preempts.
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
  # The gang takes the whole quota, and the sweep waits for it. Steady churn against a quota is left to
  # quota-race, because Kubernetes fails that.
  - {name: pretrain, tenant: research, priority: urgent, jobs: 1, pods: 4, gpus: 8, runtime: 8s}
  - {name: sweep, tenant: research, priority: standard, jobs: 16, start: 2s, gpus: 2, runtime: 4s}
  - name: finetune
    tenant: vision
    priority: batch
    jobs: 1263
    start: 1s
    arrival: {poisson: 50/s}
    gpus: {choice: {1: 75, 2: 20, 4: 5}}
    cpu: 4
    memory: 16Gi
    runtime: {lognormal: {median: 2.5s, p95: 6s}}
  - name: transcribe
    tenant: speech
    priority: standard
    jobs: 700
    start: 1s
    arrival: {poisson: 28/s}
    gpus: {choice: {1: 80, 2: 20}}
    cpu: 2
    memory: 8Gi
    runtime: {lognormal: {median: 2s, p95: 5s}}
  # Bare pods, so that their wait is the scheduler's and not the Job controller's backlog.
  - name: hotfix
    tenant: speech
    priority: urgent
    kind: Pod
    jobs: 20
    start: 6s
    arrival: {constant: 1/s}
    gpus: 4
    runtime: 2s
checks:
  - queue_wait: {p95: 10s, load: hotfix}
  - throughput: {min: 10/s}
  - gpu_allocation: {min: 70%}
  - starvation: {max: 2m}
  - preemption_churn: {max: 3}
