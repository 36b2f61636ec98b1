description: Two gangs fit only one at a time. They deadlock on kube and dra, and finish on the others.
timeout: 2m
nodes:
  - {pool: h100, count: 4, gpus: 8}
# Each quota is the whole cluster, so quota alone cannot keep them apart.
tenants:
  vision: {quota: 32}
  speech: {quota: 32}
kueue: {wait_for_pods_ready: 20s}
load:
  - {name: vision, tenant: vision, jobs: 1, start: 1s, pods: 8, gpus: 4, runtime: 2s}
  - {name: speech, tenant: speech, jobs: 1, start: 1s, pods: 8, gpus: 4, runtime: 2s}
# The Job controller makes pods in growing batches. Slowed down, it makes those of the two gangs by turns.
faults:
  - {kind: latency, target: controller-manager, delay: 150ms, for: 5s}
checks:
  - gang_all_or_nothing: {within: 5s}
  - outcome: {min: 100%}
