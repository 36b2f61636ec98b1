description: The leading scheduler is silently cut off from the API server for 8 seconds.
faults:
  - {at: 2s, kind: partition, target: scheduler, for: 8s}
