scenario:
  name: A program can read that record
  category: observability
  level: SHOULD
  requirement: The record of a preemption gives a program the victim, the preemptor and the reason.
  trigger: An urgent job needs the GPUs of two low ones.
  expected: Both records lead to the urgent job, and have a reason from a fixed set.
  validation: >
    They are read as a program would: an Event's related object, or the UID in a Workload's Preempted condition.
  inspect: >
    `preemptions`.
  needs: [preemption]
timeout: 1m
settle: 2s
nodes: {count: 1, gpus: 4}
priorities: {low: 10, urgent: 1000}
load:
  - {name: low, priority: low, kind: Pod, jobs: 2, gpus: 2, runtime: forever}
  - {name: urgent, priority: urgent, jobs: 1, start: 3s, gpus: 4}
requires:
  - preempted: {min: 2}
checks:
  - sql: sql/preemptor-named.sql
