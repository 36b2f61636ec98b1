description: Kueue keeps quota for an index of a Job that has failed for good.
scheduler: kueue
lab: {kueue: v0.17.8}
nodes: {count: 1}
tenants:
  a: {quota: 8}
load:
  - {name: train, tenant: a, jobs: 1, pods: 3, gpus: 2, pod_retries: 0, runtime: forever}
faults:
  - {when: {running: 3}, kind: pod-kill, job: train-0, index: 0, exit_code: 0}
  - {when: {finished: 1}, kind: pod-kill, job: train-0, index: 1, exit_code: 2}
