scenario:
  name: The same input, the same order
  category: reliability
  level: MUST
  requirement: Identical inputs lead to the same admissions, in the same order.
  trigger: >
    Six pods of two priorities arrive for four places, each once the last is decided. None ends, so that no timing
    differs. All is done twice.
  expected: The same pods run, in the same order, both times.
  validation: >
    The runs are compared decision by decision. There is one node, since ties between nodes are broken at random.
  inspect: The `determinism` rows of the summary.
repeat: 2
timeout: 1m
settle: 2s
nodes: {count: 1, gpus: 4}
priorities: {low: 10, high: 1000}
load:
  - {name: low, priority: low, kind: Pod, jobs: 5, arrival: lockstep, runtime: forever}
  - {name: high, priority: high, kind: Pod, jobs: 1, start: 5s, arrival: lockstep, runtime: forever}
requires:
  - demand: {min: 1.5}
checks:
  - determinism: {ran: 100%, order: 100%}
