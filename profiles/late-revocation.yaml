description: A running job is revoked with a backoff of 15 s. Expected to fail, since Kueue lets it run that long.
scheduler: kueue
timeout: 1m
admission_checks:
  maintenance-window: {answers: [revoke, reject], backoff: 15s}
load:
  - {name: revoked, jobs: 1, runtime: forever}
