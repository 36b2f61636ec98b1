scenario:
  name: Idle replicas go, down to the minimum
  category: autoscaling
  requirement: 5 replicas with no load, and a minimum of 2, become 2.
  trigger: The demand ends.
  expected: 2 replicas are left once the stabilization window has passed.
  validation: What the real HPA asks of the Deployment, and the states of its pods.
  inspect: >
    `replicas` and `scalings`.
nodes: {count: 2, gpus: 4}
services:
  - name: model
    replicas: 5
    autoscale: {min: 2, max: 20, target: 40}
    demand: {0s: 200, 3s: 0}
    for: 13s
checks:
  - replicas: {wanted: 2, running: 2, pending: 0}
  - time_to_scale: {max: 9s, direction: down}
