description: The leading scheduler is killed, and restarts.
faults:
  - {at: 2s, kind: controller-kill, target: scheduler}
