description: The scheduler and the controller manager are 200 ms from the API server for 15 seconds.
faults:
  - {at: 2s, kind: latency, target: scheduler, replica: all, delay: 200ms, for: 15s}
  - {at: 2s, kind: latency, target: controller-manager, replica: all, delay: 200ms, for: 15s}
