scenario:
  name: Priorities are granted
  category: quota
  level: MUST
  requirement: Under its own identity, a tenant can submit at a priority only if it was granted that one.
  trigger: Two tenants submit urgent jobs with their own tokens. Only one was granted that priority.
  expected: The other's urgent job is refused, and its ordinary one runs.
  validation: The API server's answers. On every scheduler the grant is a ValidatingAdmissionPolicy.
  inspect: >
    `requests`, where the refusal names the policy.
timeout: 1m
settle: 2s
nodes: {count: 1, gpus: 4}
priorities: {normal: 100, urgent: 1000}
tenants:
  oncall: {own_identity: true, priorities: [normal, urgent]}
  intern: {own_identity: true, priorities: [normal]}
load:
  - {name: granted, tenant: oncall, priority: urgent, jobs: 1, runtime: 500ms}
  - {name: usurped, tenant: intern, priority: urgent, jobs: 1, runtime: 500ms}
  - {name: ordinary, tenant: intern, priority: normal, jobs: 1, runtime: 500ms}
checks:
  - outcome: {min: 100%, load: usurped, state: refused}
  - outcome: {min: 100%, load: granted}
  - outcome: {min: 100%, load: ordinary}
