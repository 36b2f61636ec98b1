description: Two topology-aware flavors of Kueue that select one node each promise all of it.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
kueue: {topology_aware: true}
tenants:
  a: {quota: 8}
  b: {quota: 8}
manifests:
  - apiVersion: kueue.x-k8s.io/v1beta2
    kind: ResourceFlavor
    metadata: {name: "${prefix}-other"}
    spec: {nodeLabels: {kubernetes.io/os: linux}, topologyName: "${prefix}"}
load:
  - {name: first, tenant: a, jobs: 1, start: 1s, gpus: 8, runtime: 6s}
  - {name: second, tenant: b, jobs: 1, start: 3s, gpus: 8}
faults:
  - kind: object-patch
    object: ClusterQueue/b
    patch: [{op: replace, path: /spec/resourceGroups/0/flavors/0/name, value: "${prefix}-other"}]
