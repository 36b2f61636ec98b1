scenario:
  name: Every decision can be audited
  category: admission
  requirement: For every decision, the capture gives the actor, time, reason, flavor and the quota then in force.
  trigger: Jobs are admitted, retried, rejected and preempted.
  expected: Each of those decisions is complete in the capture.
  validation: No column of any decision is empty, and no kind of decision is missing.
  inspect: >
    `decisions`.
  needs: [admission checks]
scheduler: kueue
timeout: 1m
settle: 3s
nodes:
  - {pool: h100, count: 1, gpus: 8}
priorities: {batch: 10, urgent: 1000}
tenants:
  vision: {quota: 8}
admission_checks:
  budget: {delay: 300ms}
load:
  - {name: refused, tenant: vision, jobs: 1, admission: {budget: reject}}
  - {name: retried, tenant: vision, jobs: 1, admission: {budget: [retry, ready]}}
  - {name: batch, tenant: vision, priority: batch, jobs: 1, start: 3s, gpus: 8, runtime: 4s}
  - {name: urgent, tenant: vision, priority: urgent, jobs: 1, start: 5s, gpus: 8}
checks:
  - sql: sql/decisions-explained.sql
