description: The leading controller manager is frozen past its lease. Expected to fail, since it then runs jobs again.
timeout: 2m
lab:
  replicas: {controller-manager: 2}
load:
  - {name: steady, jobs: 60, arrival: {constant: 5/s}, runtime: 200ms}
faults:
  - {at: 2s, kind: controller-pause, target: controller-manager, for: 8s}
