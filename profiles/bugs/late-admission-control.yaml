description: As late-admission, but the patch arrives before the preemptor does.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1, gpus: 1}
priorities: {low: 10, high: 1000}
tenants:
  a: {quota: 1}
load:
  - {name: low, tenant: a, priority: low, jobs: 1, start: 1s, runtime: forever}
  - {name: high, tenant: a, priority: high, jobs: 1, start: 3s, runtime: forever}
faults:
  - {kind: request-hold, target: kueue, verb: patch, resource: workloads, subresource: status, name: "*low*", for: 2s}
