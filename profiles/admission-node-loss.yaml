description: A node dies while jobs wait for their checks. Nothing is released unchecked, and nothing stays stuck.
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
