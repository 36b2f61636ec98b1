# https://github.com/volcano-sh/volcano/pull/5067
description: As over-reclaim, with one pod of 4 GPUs. Volcano evicts 1 pod for it.
scheduler: volcano
lab: {volcano: v1.14.4}
timeout: 40s
nodes: {count: 1, gpus: 8}
tenants:
  owner: {quota: 8}
  guest: {quota: 0, borrow: unlimited}
load:
  - {name: small, kind: Pod, tenant: guest, jobs: 5, gpus: 1, runtime: forever}
  - {name: gang, tenant: owner, jobs: 1, start: 6s, gpus: 4, runtime: forever}
