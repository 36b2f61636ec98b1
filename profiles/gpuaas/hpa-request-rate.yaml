scenario:
  name: Replicas follow a request rate
  category: autoscaling
  requirement: 6 replicas at 330 requests a second each, against a target of 200, become 10.
  trigger: The request rate rises by 65%.
  expected: 10 replicas run, and 2 of the 12 GPUs stay idle.
  validation: What the real HPA asks of the Deployment, and the states of its pods.
  inspect: >
    `replicas` and `scalings`.
nodes: {count: 3, gpus: 4}
services:
  - name: model
    replicas: 6
    autoscale: {max: 20, target: 200}
    demand: {0s: 1200, 3s: 1980}
    for: 10s
checks:
  - replicas: {wanted: 10, running: 10, pending: 0}
  - time_to_scale: {max: 6s, from: 3s}
