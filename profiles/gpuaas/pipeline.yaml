scenario:
  name: A pipeline survives a fault
  category: workloads
  requirement: The stages of a pipeline start only after those that they depend on, and survive one fault.
  trigger: The scheduler is killed while two models train.
  expected: Each model is then converted, and both are served.
  validation: When each stage's pods ran, and the time from end to end.
  inspect: >
    `pipelines` and `critical_path`.
timeout: 1m
nodes: {count: 2, gpus: 4}
load:
  - {name: ingest, jobs: 2, gpus: 0, runtime: 500ms}
  - {name: train, after: ingest, jobs: 2, pods: 2, gpus: 2, runtime: 1s}
  - {name: convert, after_each: train, jobs: 2, runtime: 500ms}
  - {name: serve, after: convert, jobs: 1, gpus: 2, runtime: 500ms}
faults:
  - {when: {running: 100%, load: train}, kind: controller-kill, target: scheduler}
checks:
  - sql: sql/stages-in-order.sql
  - outcome: {min: 100%}
  - pipeline_time: {max: 45s}
