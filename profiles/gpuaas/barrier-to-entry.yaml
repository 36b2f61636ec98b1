scenario:
  name: What it takes to adopt
  category: operations
  level: SHOULD
  requirement: >
    Adopting the scheduler takes few CRDs, webhooks, controllers, objects for each tenant and changes to a job.
  trigger: One tenant with a quota runs one job.
  expected: The counts are within the limits, which are loose so that the counts can be compared.
  validation: >
    CRDs and webhooks are counted in the cluster, or in the lab from the release's manifest. Fields are those that
    differ from a plain Job.
  inspect: >
    `installation` in manifest.json, and `stormgpu run barrier-to-entry --dry-run`.
timeout: 1m
nodes: {count: 1, gpus: 4}
tenants:
  team: {quota: 4}
load:
  - {name: hello, tenant: team, jobs: 1, runtime: 200ms}
requires:
  - outcome: {min: 100%}
checks:
  - installation: {max: 20, item: crds}
  - installation: {max: 50, item: webhooks}
  - installation: {max: 3, item: controllers}
  - installation: {max: 5, item: tenant-objects}
  - installation: {max: 12, item: job-fields}
