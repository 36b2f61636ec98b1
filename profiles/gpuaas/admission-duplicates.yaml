scenario:
  name: Answers come twice, and late
  category: admission
  requirement: Each Ready is sent three more times, late and blindly. No job is released twice, or after it was revoked.
  trigger: Each Ready is repeated, twice after the job has been revoked.
  expected: The repeats change nothing.
  validation: Each job has exactly one admission and one pod.
  inspect: >
    `answers`, and `requests` whose verb is `answer`.
  needs: [admission checks]
scheduler: kueue
timeout: 1m
settle: 3s
admission_checks:
  # The last two copies of a Ready arrive after the revocation that followed it.
  approval: {revoke_after: 2s, max_retries: 0, resend: [200ms, 6s, 8s]}
load:
  - {name: approved, jobs: 4, runtime: 7s}
  - {name: revoked, jobs: 4, runtime: forever, admission: {approval: revoke}}
checks:
  - outcome: {min: 100%, load: approved}
  - outcome: {min: 100%, load: revoked, state: failed}
  - answers_honoured
  - sql: sql/released-once.sql
