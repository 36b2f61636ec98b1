# https://github.com/volcano-sh/volcano/issues/991
description: As never-preempts, without enqueue. The urgent job evicts the low one.
scheduler: volcano
lab: {volcano: v1.14.4}
timeout: 60s
settle: 20s
nodes: {count: 1}
volcano: {config: {actions: "allocate, preempt, backfill"}}
priorities: {low: 10, high: 1000}
tenants: {a: {quota: 8}}
load:
  - {name: low, kind: Pod, tenant: a, priority: low, jobs: 1, gpus: 8, runtime: forever}
  - {name: high, tenant: a, priority: high, jobs: 1, start: 5s, gpus: 8}
