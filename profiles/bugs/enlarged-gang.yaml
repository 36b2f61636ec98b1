description: Volcano binds part of an enlarged gang if it hears of the new pods before the new minimum.
scheduler: volcano
lab: {volcano: v1.14.4}
settle: 20s
nodes: {count: 1, gpus: 6}
load:
  - {name: other, jobs: 1, gpus: 0, runtime: forever}
  - {name: train, jobs: 1, pods: 2, gpus: 2, runtime: forever}
faults:
  - {at: 5s, kind: watch-delay, target: scheduler, resource: podgroups, for: 5s}
  - at: 6s
    kind: object-patch
    object: Job/train-0
    patch:
      - {op: replace, path: /spec/minAvailable, value: 4}
      - {op: replace, path: /spec/tasks/0/minAvailable, value: 4}
      - {op: replace, path: /spec/tasks/0/replicas, value: 4}
