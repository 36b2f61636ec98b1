description: The busiest node dies, and comes back empty after 15 seconds.
faults:
  - {when: {running: 1}, kind: node-loss, pick: busiest, for: 15s}
