scenario:
  name: Preemptions leave a record
  category: observability
  level: MUST
  requirement: There is a record of each preemption.
  trigger: An urgent job needs the GPUs of two low ones.
  expected: Each victim gets an Event that says so.
  validation: Every pod that was deleted is matched with an Event about it or its workload.
  inspect: >
    `kubectl get events`, or `events`.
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
  - sql: sql/victims-have-events.sql
