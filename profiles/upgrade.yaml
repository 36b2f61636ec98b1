description: Kueue goes from v0.17.8 to v0.19.2 and back, while jobs run and others wait.
scheduler: kueue
timeout: 4m
lab:
  kueue: v0.17.8
  replicas: {kueue: 2}
nodes:
  - {pool: h100, count: 4, gpus: 8}
tenants:
  training: {quota: 16, order: strict}
  research: {quota: 16, order: strict}
load:
  # These run through both upgrades.
  - {name: long, tenant: training, jobs: 2, pods: 2, gpus: 2, runtime: 55s}
  # These arrive faster than they can run, so each upgrade finds a line.
  - {name: tune, tenant: training, jobs: 30, arrival: {constant: 0.7/s}, gpus: 4, runtime: 4s}
  - {name: sweep, tenant: research, jobs: 70, arrival: {constant: 1.6/s}, gpus: 4, runtime: 3s}
faults:
  - {at: 12s, kind: upgrade, target: kueue, to: v0.19.2}
  - {at: 36s, kind: upgrade, target: kueue, to: v0.17.8}
checks:
  - outcome: {min: 100%}
