description: Jobs of three priorities arrive in lockstep on a full cluster. Every repeat must decide alike.
repeat: 2
timeout: 2m
settle: 2s
nodes:
  - {pool: h100, count: 4, gpus: 4, cpu: 32, memory: 256Gi}
priorities: {low: 10, normal: 100, high: 1000}
# Bare pods that never end: a finishing job or a Job's replacement pod would race with the next arrival.
load:
  - {name: low, priority: low, kind: Pod, jobs: 9, arrival: lockstep, gpus: 2, cpu: 8, runtime: forever}
  - {name: normal, priority: normal, kind: Pod, jobs: 3, start: 9s, arrival: lockstep, gpus: 2, cpu: 8, runtime: forever}
  - name: high
    priority: high
    kind: Pod
    jobs: 3
    start: 12s
    arrival: lockstep
    gpus: {choice: {2: 50, 4: 50}}
    cpu: 8
    runtime: forever
checks:
  - determinism
