scenario:
  name: The same few victims every time
  category: scheduling
  level: MUST
  requirement: Equal inputs lead to the same victims, and to no more of them than the preemptor needs.
  trigger: Four equal pods fill the node, one after another. An urgent pod then needs half of it. All is done twice.
  expected: Two pods are preempted, and the same two in both runs.
  validation: The runs are compared decision by decision, and the GPUs of the victims are added up.
  inspect: >
    `preemptions` in each repeat.
  needs: [preemption]
repeat: 2
timeout: 1m
settle: 2s
nodes: {count: 1, gpus: 4}
priorities: {low: 10, urgent: 1000}
load:
  - {name: low, priority: low, kind: Pod, jobs: 4, arrival: lockstep, runtime: forever}
  - {name: urgent, priority: urgent, kind: Pod, jobs: 1, start: 4s, arrival: lockstep, gpus: 2, runtime: forever}
requires:
  - preempted: {min: 1}
checks:
  - determinism: {preempted: 100%}
  - sql: sql/fewest-victims.sql
