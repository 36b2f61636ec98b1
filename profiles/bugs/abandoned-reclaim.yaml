# https://github.com/kai-scheduler/KAI-Scheduler/issues/1750
description: KAI v0.15.2 reclaims nothing from a borrower while a queue that is within its quota sorts before it.
scheduler: kai
lab: {kai: v0.15.2}
timeout: 60s
nodes:
  - {pool: pair, count: 3, gpus: 2}
  - {pool: spare, count: 1, gpus: 1}
tenants:
  owner: {quota: 4}
  guest: {quota: 0, borrow: unlimited}
  other: {quota: 4}
load:
  - {name: within, tenant: other, jobs: 1, start: 2s, gpus: 2, runtime: forever}
  - {name: beyond, tenant: guest, kind: Pod, jobs: 2, start: 2s, gpus: 2, runtime: forever}
  - {name: owed, tenant: owner, jobs: 1, start: 6s, gpus: 2, runtime: forever}
manifests:
  - apiVersion: scheduling.run.ai/v2
    kind: Queue
    metadata: {name: "${prefix}-division"}
    spec:
      priority: 110
      resources:
        gpu: {quota: 6, limit: -1, overQuotaWeight: 1}
        cpu: {quota: -1, limit: -1}
        memory: {quota: -1, limit: -1}
  # v0.15.2 crashes if it weighs a queue that has a parent against one that has none.
  - apiVersion: scheduling.run.ai/v2
    kind: Queue
    metadata: {name: "${prefix}-others"}
    spec:
      resources:
        gpu: {quota: 4, limit: -1, overQuotaWeight: 1}
        cpu: {quota: -1, limit: -1}
        memory: {quota: -1, limit: -1}
faults:
  - {kind: object-patch, object: Queue/other, patch: {spec: {parentQueue: "${prefix}-others"}}}
  - {kind: object-patch, object: Queue/owner, patch: {spec: {parentQueue: "${prefix}-division"}}}
  - {kind: object-patch, object: Queue/guest, patch: {spec: {parentQueue: "${prefix}-division"}}}
