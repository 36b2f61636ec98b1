# https://github.com/kubernetes-sigs/kueue/issues/13662
description: As preemption-thrash, where the large job borrows no CPU. Its victims stay out.
scheduler: kueue
lab: {kueue: v0.17.8}
timeout: 35s
nodes: {count: 1, gpus: 10}
kueue: {fair_sharing: true}
priorities: {low: 1, high: 100}
tenants:
  a: {quota: 10, borrow: unlimited}
  b: {quota: 0, borrow: unlimited}
load:
  - {name: quick, tenant: b, priority: high, jobs: 1, start: 2s, gpus: 1, runtime: forever}
  - {name: slow, tenant: b, priority: high, jobs: 1, start: 2s, gpus: 1, runtime: forever}
  - {name: big, tenant: a, priority: low, jobs: 1, start: 5s, gpus: 10, runtime: forever}
faults:
  - {kind: object-patch, object: ClusterQueue/a, patch: [{op: replace, path: /spec/resourceGroups/0/flavors/0/resources/1/nominalQuota, value: 0}]}
  - {kind: object-patch, object: ClusterQueue/b, patch: [{op: replace, path: /spec/resourceGroups/0/flavors/0/resources/1/nominalQuota, value: 10}]}
  - {at: 4s, kind: request-hold, target: kueue, resource: jobs, name: "slow*", for: 9s}
