scenario:
  name: A small dip changes nothing
  category: autoscaling
  requirement: With the load at 0.95 of the target, the replicas stay as they are.
  trigger: The demand falls to what 19 of the 20 replicas would carry, for longer than the stabilization window.
  expected: All 20 stay.
  validation: What the real HPA asks of the Deployment, and the states of its pods.
  inspect: >
    `replicas` and `scalings`.
nodes: {count: 5, gpus: 4}
services:
  - name: model
    replicas: 20
    autoscale: {max: 20, target: 100}
    demand: {0s: 2000, 2s: 1900}
    for: 11s
checks:
  - replicas: {wanted: 20, from: 2s}
  - replicas: {running: 20}
