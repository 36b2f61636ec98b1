# https://github.com/kubernetes-sigs/kueue/issues/12735
description: As moved-assignment, with kube-scheduler picking the nodes. The next job goes to the free one.
scheduler: kueue
timeout: 58s
lab: {kueue: v0.17.8, timers: stock}
nodes: {count: 2}
kueue: {topology_aware: false}
tenants: {a: {quota: 16}}
load:
  - {name: first, kind: Pod, tenant: a, jobs: 1, gpus: 8, runtime: forever}
  - {name: second, kind: Pod, tenant: a, jobs: 1, start: 40s, gpus: 8, runtime: forever}
faults:
  - {at: 2s, kind: node-flap, nodes: [gpu-0], period: 68s, for: 34s}
  - {at: 34s, kind: object-patch, object: Node/gpu-0, patch: [{op: add, path: /spec/taints/-, value: {key: watched, effect: PreferNoSchedule}}]}  # any event makes Kueue look at the node
