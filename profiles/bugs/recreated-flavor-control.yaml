# https://github.com/kubernetes-sigs/kueue/issues/13878
description: As recreated-flavor, on a node with room for both jobs.
scheduler: kueue
lab: {kueue: v0.17.8}
timeout: 30s
nodes: {count: 1, gpus: 2}
kueue: {topology_aware: true}
tenants: {a: {quota: 2}}
load:
  - {name: first, tenant: a, jobs: 1, runtime: forever}
  - {name: second, tenant: a, jobs: 1, start: 8s, runtime: forever}
faults:
  - {at: 3s, kind: object-delete, object: ResourceFlavor/gpu}
  - {at: 4s, kind: object-patch, object: ResourceFlavor/gpu, patch: {metadata: {finalizers: null}}}
  - at: 6s
    kind: object-create
    manifest:
      apiVersion: kueue.x-k8s.io/v1beta2
      kind: ResourceFlavor
      metadata: {name: "${prefix}-gpu"}
      spec: {nodeLabels: {kubernetes.io/os: linux}, topologyName: "${prefix}"}
