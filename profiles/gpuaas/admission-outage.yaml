scenario:
  name: A check's controller is down
  category: admission
  requirement: Nothing is released while a check's controller is down, and everything proceeds once it is back.
  trigger: The check stops answering for 7 s while jobs arrive.
  expected: They wait, and then all run.
  validation: No job that got its quota in the outage is admitted within it.
  inspect: >
    `admission_checks` and `faults`.
  needs: [admission checks]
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
