description: A GPU fails, a node is drained, another flaps and a pod crashes.
faults:
  - {when: {running: 1}, kind: pod-kill}
  - {at: 3s, kind: gpu-failure, pick: busiest, for: 10s}
  - {at: 4s, kind: node-drain, for: 8s}
  - {at: 5s, kind: node-flap, for: 8s}
