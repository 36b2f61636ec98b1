description: A follower of Kueue v0.17.0 remembers deleted workloads, and once it leads it admits nothing in their place.
scheduler: kueue
lab: {kueue: v0.17.0, replicas: {kueue: 2}}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: first, tenant: a, jobs: 1, gpus: 8, runtime: 4s}
  - {name: second, tenant: a, jobs: 1, start: 8s, gpus: 8}
faults:
  - {at: 6s, kind: controller-kill, target: kueue}
  - {when: {running: 1}, kind: job-stop, job: first-0}
