description: Nothing is released while a check's controller is down, and everything proceeds once it is back.
scheduler: kueue
timeout: 1m
admission_checks:
  image-scan: {delay: 500ms}
load:
  - {name: steady, jobs: 24, arrival: {constant: 3/s}}
faults:
  - {at: 2s, kind: admission-outage, for: 7s}
checks:
  - outcome: {min: 100%}
  - queue_wait: {max: 20s}
  - no_pod_before_admission
  - sql: sql/quiet-in-outage.sql
