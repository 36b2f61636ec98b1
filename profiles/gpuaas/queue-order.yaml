scenario:
  name: Waiting work keeps its order
  category: scheduling
  level: MUST
  requirement: Work that does not fit waits, and starts first come, first served.
  trigger: Four equal jobs queue behind a blocker, more than a second apart. Two fit at a time.
  expected: The first two start before the last two.
  validation: Each start is held against the equal jobs that arrived before it.
  inspect: >
    `submitted_s` and `started_s` in `jobs`.
timeout: 1m
watch_skew: 1s
nodes: {count: 1, gpus: 4}
tenants:
  team: {order: strict}
load:
  - {name: blocker, tenant: team, jobs: 1, gpus: 4, runtime: 6500ms}
  - {name: waiter, tenant: team, jobs: 4, start: 1200ms, arrival: {burst: {size: 1, every: 1200ms}}, gpus: 2, runtime: 1500ms}
requires:
  - demand: {min: 3, load: waiter}
checks:
  - arrival_order: {load: waiter}
  - outcome: {min: 100%}
