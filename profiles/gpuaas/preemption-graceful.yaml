scenario:
  name: A victim leaves in good order
  category: scheduling
  level: MUST
  requirement: A victim has all its grace period, keeps its GPUs until it has exited, and is queued again.
  trigger: An urgent job needs the GPUs of one that takes 3 s to save its work.
  expected: The urgent job starts once the victim has exited, and the victim runs again after it.
  validation: >
    The grace period on the deletion, the time of the exit and the next binding are read from the pods' history.
  inspect: >
    `stormgpu explain RUN victim-0`.
  needs: [preemption]
timeout: 1m
settle: 2s
watch_skew: 1s
nodes: {count: 1, gpus: 4}
priorities: {low: 10, urgent: 1000}
load:
  - {name: victim, priority: low, jobs: 1, gpus: 4, runtime: forever, grace: 5s, shutdown: 3s}
  - {name: urgent, priority: urgent, jobs: 1, start: 3s, gpus: 4}
requires:
  - preempted: {min: 1}
checks:
  - preemption_graceful
  - outcome: {min: 100%, load: urgent}
