description: The leaders of the scheduler, the controller manager and etcd are killed in turn, under load.
timeout: 3m
lab:
  replicas: {scheduler: 2, controller-manager: 2, etcd: 3}
nodes:
  - {pool: h100, count: 4, gpus: 8}
load:
  - {name: steady, jobs: 150, arrival: {constant: 5/s}, gpus: {choice: {1: 70, 2: 30}}, runtime: 1s}
faults:
  - {at: 4s, kind: controller-kill, target: scheduler}
  - {at: 11s, kind: controller-kill, target: controller-manager}
  - {at: 20s, kind: controller-kill, target: etcd}
checks:
  - failover_time: {max: 20s}
  - throughput_recovers: {min: 80%, within: 20s}
