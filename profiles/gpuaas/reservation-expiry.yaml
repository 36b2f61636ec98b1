scenario:
  name: A hold ends on time
  category: quota
  level: MAY
  requirement: A hold on GPUs that is limited in time ends then, and the GPUs are free for others.
  trigger: A job that would run for ever has the node for 3 s. Another waits for it.
  expected: The holder is ended after 3 s, and the other runs.
  validation: >
    How long the holder's pod had the GPUs. On Volcano the limit is the pod's own deadline, which its node keeps.
  inspect: >
    `pods`, and the events of the holder.
timeout: 1m
settle: 6s
nodes: {count: 1, gpus: 4}
load:
  - {name: holder, jobs: 1, gpus: 4, runtime: forever, time_limit: 3s}
  - {name: next, jobs: 1, start: 1500ms, gpus: 4, runtime: 500ms}
requires:
  - demand: {min: 2, load: next}
checks:
  - time_limit_kept: {within: 2s}
  - outcome: {min: 100%, load: next}
