scenario:
  name: Kueue is cut off during checks
  category: admission
  requirement: >
    Kueue is cut off while jobs wait for their checks. Nothing is released unchecked, and nothing stays stuck.
  trigger: Kueue loses the API server for 7 s while answers arrive.
  expected: Rejected jobs never run, and the others all do.
  validation: Pods against admissions, and the fate of each job.
  inspect: >
    `failovers` and `decisions`.
  needs: [admission checks]
scheduler: kueue
timeout: 3m
admission_checks:
  image-scan: {delay: 2s}
load:
  - {name: steady, jobs: 30, arrival: {constant: 3/s}}
  - {name: unsafe, jobs: 3, start: 2s, admission: {image-scan: reject}}
faults:
  - {at: 3s, kind: partition, target: kueue, for: 7s}
checks:
  - outcome: {min: 100%, load: steady}
  - outcome: {min: 100%, load: unsafe, state: failed}
  - answers_honoured
  - no_pod_before_admission
