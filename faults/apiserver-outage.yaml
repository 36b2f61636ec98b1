description: Every API server is killed, and restarts after 5 seconds.
faults:
  - {at: 2s, kind: controller-kill, target: apiserver, replica: all, for: 5s}
