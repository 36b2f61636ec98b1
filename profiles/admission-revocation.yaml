description: A revoked job loses its pods and its quota. Its retries back off, and are bounded.
scheduler: kueue
timeout: 2m
settle: 3s
nodes:
  - {pool: h100, count: 1, gpus: 8}
# Kueue evicts only once the backoff is over, so these stay below the 10 s that it is allowed: see late-revocation.
admission_checks:
  maintenance-window: {revoke_after: 2s, backoff: 3s, max_retries: 2}
load:
  - {name: revoked, jobs: 1, pods: 2, gpus: 4, runtime: forever, admission: {maintenance-window: revoke}}
  # It can start only on the quota that the revocation frees.
  - {name: next, jobs: 1, start: 1s, gpus: 8}
checks:
  - outcome: {min: 100%, load: revoked, state: failed}
  - queue_wait: {max: 10s, load: next}
  - answers_honoured
  - eviction_completes
  - no_leaks
  - sql: sql/three-tries.sql
