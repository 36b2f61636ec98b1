# https://github.com/kubernetes-sigs/kueue/pull/14572
description: As shared-replacement, where the new job comes in a later cycle, and finds the spare node taken.
scheduler: kueue
lab: {kueue: v0.17.8}
timeout: 40s
settle: 15s
nodes: {count: 3, racks: 1}
tenants: {a: {quota: 16}, b: {quota: 8}, c: {quota: 1}}
load:
  - {name: gang, tenant: a, jobs: 1, pods: 2, gpus: 8, topology: rack, runtime: forever}
  - {name: small, tenant: c, jobs: 1, start: 1s, runtime: 100ms}
  - {name: blocker, tenant: c, jobs: 1, start: 4s, gpus: 2}
  - {name: new, tenant: b, jobs: 1, start: 13s, gpus: 8, topology: rack, runtime: forever}
faults:
  - {at: 3s, kind: request-hold, target: kueue, verb: patch, resource: workloads, subresource: status, name: "*blocker*", for: 7s}
  - {at: 5s, kind: node-loss, nodes: [gpu-0], delete: true}
