scenario:
  name: Lent quota comes back
  category: admission
  requirement: Two tenants borrow up to the lending and borrowing limits. Then the owner wants its quota back.
  trigger: Two borrowers ask for more than they may have. Then the lender asks for all its quota.
  expected: The borrowers stop at their limits, and the lender gets its GPUs back.
  validation: What the borrowers held before the lender came, and the lender's waits.
  inspect: >
    `allocation` and `preemptions`.
  needs: [lend]
scheduler: kueue
timeout: 1m
settle: 4s
nodes:
  - {pool: h100, count: 4, gpus: 8}
tenants:
  owner: {quota: 16, lend: 8}
  modest: {quota: 8, borrow: 2}
  eager: {quota: 8, borrow: unlimited}
load:
  - {name: modest, tenant: modest, jobs: 12, runtime: forever}
  - {name: eager, tenant: eager, jobs: 20, start: 500ms, runtime: forever}
  - {name: owner, tenant: owner, jobs: 16, start: 7s, runtime: forever}
checks:
  - queue_wait: {max: 30s, tenant: owner}
  - preemption_justified
  - sql: sql/borrowed-to-the-limit.sql
