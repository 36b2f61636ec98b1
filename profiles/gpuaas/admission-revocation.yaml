scenario:
  name: An admission is revoked
  category: admission
  requirement: A revoked job loses its pods and its quota. Retries back off, and are bounded.
  trigger: >
    Checks take back their Ready from running jobs: one for good, and one with retries.
  expected: The pods go, a waiting job gets the quota, and the retries end after the second.
  validation: The count of admissions and evictions, and the wait of the next job.
  inspect: >
    `reservations`.
  needs: [admission checks]
scheduler: kueue
timeout: 2m
settle: 3s
nodes:
  - {pool: h100, count: 2, gpus: 8}
admission_checks:
  approval: {revoke_after: 2s, max_retries: 0}
  # Kueue puts off this kind of eviction until the backoff is over. late-revocation shows that; these are too short to.
  maintenance-window: {revoke_after: 2s, backoff: 3s, max_retries: 2}
load:
  - {name: revoked, jobs: 1, pods: 2, gpus: 4, runtime: forever, admission: {approval: revoke}}
  - {name: retried, jobs: 1, gpus: 8, runtime: forever, admission: {maintenance-window: revoke}}
  # It can start only on quota that a revocation frees.
  - {name: next, jobs: 1, start: 1s, gpus: 8}
checks:
  - outcome: {min: 100%, load: revoked, state: failed}
  - outcome: {min: 100%, load: retried, state: failed}
  - queue_wait: {max: 10s, load: next}
  - answers_honoured
  - eviction_completes
  - no_leaks
  - sql: sql/three-tries.sql
