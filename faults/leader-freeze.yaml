description: The leading scheduler is frozen past its lease, and then thawed.
faults:
  - {at: 2s, kind: controller-pause, target: scheduler, for: 8s}
