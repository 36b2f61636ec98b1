description: Kueue goes past a quota when the patch that admits a job arrives after that job was preempted.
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
  - {kind: request-hold, target: kueue, verb: patch, resource: workloads, subresource: status, name: "*low*", for: 5s}
