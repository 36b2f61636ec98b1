scenario:
  name: Opportunistic work fills in and yields
  category: scheduling
  level: MUST
  requirement: Opportunistic work takes GPUs that stand idle, and gives them up in bounded time.
  trigger: A guest with no GPUs of its own fills an owner's idle node. Then the owner wants it.
  expected: The guest starts at once, and so does the owner.
  validation: The waits of both.
  inspect: >
    `preemptions`, and `stormgpu explain RUN owner-0`.
timeout: 1m
settle: 6s
nodes: {count: 1, gpus: 4}
priorities: {spare: 1, normal: 100}
tenants:
  owner: {quota: 4}
  guest: {quota: 0, borrow: unlimited}
load:
  - {name: guest, tenant: guest, priority: spare, kind: Pod, jobs: 2, gpus: 2, runtime: forever}
  - {name: owner, tenant: owner, priority: normal, jobs: 1, start: 3s, gpus: 4}
requires:
  - demand: {min: 2, load: owner}
checks:
  - queue_wait: {max: 5s, load: owner}
  - queue_wait: {max: 3s, load: guest}
