# https://github.com/kubernetes-sigs/kueue/pull/13687
description: As untainted-flavor, where the job comes after the taint has gone.
scheduler: kueue
lab: {kueue: v0.17.8}
settle: 15s
nodes: {count: 1}
tenants: {a: {quota: 8}}
load:
  - {name: old, tenant: a, jobs: 1, gpus: 4, runtime: forever}
  - {name: done, tenant: a, jobs: 1, gpus: 1, runtime: 100ms}
  - {name: train, tenant: a, jobs: 1, start: 9s, gpus: 4}
faults:
  - {at: 4s, kind: object-patch, object: ResourceFlavor/gpu, patch: {spec: {nodeTaints: [{key: maintenance, value: "yes", effect: NoSchedule}]}}}
  - {at: 8s, kind: object-patch, object: ResourceFlavor/gpu, patch: {spec: {nodeTaints: null}}}
