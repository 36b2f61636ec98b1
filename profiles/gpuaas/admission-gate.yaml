scenario:
  name: Checks gate admission
  category: admission
  requirement: Pending holds a job, Ready on every check releases it, and Rejected ends it for good.
  trigger: >
    Two checks answer each job: with Ready, with Rejected, or never.
  expected: Only the jobs that both cleared get a pod.
  validation: The fate of each job, and the time of each pod against its admission.
  inspect: >
    `admission_checks` and `decisions`.
  needs: [admission checks]
scheduler: kueue
timeout: 1m
settle: 3s
admission_checks:
  image-scan: {delay: 1s}
  budget: {delay: 4s}
load:
  - {name: cleared, jobs: 4}
  - {name: unanswered, jobs: 2, admission: {budget: never}}
  - {name: over-budget, jobs: 2, admission: {budget: reject}}
checks:
  - outcome: {min: 100%, load: cleared}
  - outcome: {min: 100%, load: unanswered, state: pending}
  - outcome: {min: 100%, load: over-budget, state: failed}
  - answers_honoured
  - no_pod_before_admission
