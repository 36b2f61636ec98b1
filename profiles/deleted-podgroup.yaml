description: A waiting job's PodGroup is deleted. Expected to fail, since Volcano never makes it another.
scheduler: volcano
timeout: 25s
nodes: {count: 1, gpus: 4}
tenants:
  default: {quota: 4}
load:
  - {name: first, jobs: 1, gpus: 4, runtime: 4s}
  - {name: second, jobs: 1, start: 3s, gpus: 4, runtime: 1s}
faults:
  - {at: 4s, kind: object-delete, object: PodGroup/second-0}
