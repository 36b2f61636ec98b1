description: The control plane goes from Kubernetes 1.36 to 1.37 and back, while jobs run and others wait.
timeout: 5m
lab:
  kubernetes: "1.36"
  replicas: {apiserver: 2}
  # Otherwise each API server waits for its watches until it is killed, after 30 s.
  flags: {apiserver: {shutdown-watch-termination-grace-period: 2s}}
nodes:
  - {pool: h100, count: 4, gpus: 8}
tenants:
  training: {quota: 16}
load:
  # These run through both upgrades.
  - {name: long, tenant: training, jobs: 2, pods: 2, gpus: 4, runtime: 80s}
  # These arrive faster than they can run, so each upgrade finds pods that wait.
  - {name: sweep, jobs: 80, start: 2s, arrival: {constant: 1.2/s}, gpus: 4, runtime: 4s}
faults:
  - {at: 10s, kind: upgrade, target: kubernetes, to: "1.37"}
  - {at: 48s, kind: upgrade, target: kubernetes, to: "1.36"}
checks:
  - outcome: {min: 100%}
