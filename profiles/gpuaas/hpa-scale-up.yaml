scenario:
  name: Replicas follow demand up
  category: autoscaling
  requirement: 3 replicas at 80 each, against a target of 40, become 6.
  trigger: The demand doubles.
  expected: 6 replicas are wanted, and run.
  validation: What the real HPA asks of the Deployment, and the states of its pods.
  inspect: >
    `replicas` and `scalings`.
nodes: {count: 2, gpus: 4}
services:
  - name: model
    replicas: 3
    autoscale: {max: 20, target: 40}
    demand: {0s: 120, 3s: 240}
    for: 10s
checks:
  - replicas: {wanted: 6, running: 6, pending: 0}
  - time_to_scale: {max: 6s, from: 3s}
