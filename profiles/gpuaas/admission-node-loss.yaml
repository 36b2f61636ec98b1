scenario:
  name: A node is lost during checks
  category: admission
  requirement: A node dies while jobs wait for their checks. Nothing is released unchecked, and nothing stays stuck.
  trigger: The busiest node goes silent while checks are pending.
  expected: Every job passes its check before it runs, and all succeed.
  validation: Pods against admissions, and the time to recover.
  inspect: >
    `recoveries` and `admission_checks`.
  needs: [admission checks]
scheduler: kueue
timeout: 3m
admission_checks:
  image-scan: {delay: 2s}
load:
  - {name: train, jobs: 6, gpus: 4, runtime: 6s}
  - {name: steady, jobs: 30, arrival: {constant: 2/s}}
faults:
  - {when: {load: train, running: 100%}, kind: node-loss, pick: busiest, for: 10s}
checks:
  - outcome: {min: 100%}
  - recovery_time: {max: 45s}
  - no_pod_before_admission
