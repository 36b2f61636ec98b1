scenario:
  name: A flood stays in its own tenant
  category: experiments
  level: SHOULD
  requirement: While one tenant floods the cluster, another's waits stay within a stated factor of its quiet ones.
  trigger: >
    A tenant submits three jobs in quiet, and three more while its neighbour submits 60. Each has half of the cluster.
  expected: The second three wait at most 4 times as long as the first.
  validation: The longest waits of the two loads. A baseline under 1 s counts as 1 s.
  inspect: >
    `waits` by load.
timeout: 1m
settle: 5s
nodes: {count: 2, gpus: 4}
tenants:
  calm: {quota: 4}
  noisy: {quota: 4}
load:
  - {name: quiet, tenant: calm, jobs: 3, arrival: {constant: 2/s}, runtime: 300ms}
  - {name: flood, tenant: noisy, jobs: 60, start: 2500ms, arrival: {constant: 30/s}, runtime: forever}
  - {name: beside, tenant: calm, jobs: 3, start: 3500ms, arrival: {constant: 2/s}, runtime: 300ms}
requires:
  - demand: {min: 4, load: beside}
checks:
  - wait_ratio: {max: 4, load: beside, baseline_load: quiet}
