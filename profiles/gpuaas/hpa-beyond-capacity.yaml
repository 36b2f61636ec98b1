scenario:
  name: Demand outgrows the GPUs
  category: autoscaling
  requirement: 6 replicas at 95 each, against a target of 40, want 15, of which 8 GPUs run 8.
  trigger: The demand rises beyond what the cluster can serve.
  expected: 15 replicas are wanted, 8 run and 7 are pending.
  validation: What the real HPA asks of the Deployment, and the states of its pods.
  inspect: >
    `replicas` and `scalings`.
nodes: {count: 2, gpus: 4}
services:
  - name: model
    replicas: 6
    autoscale: {max: 20, target: 40}
    demand: {0s: 240, 3s: 570}
    for: 10s
checks:
  - replicas: {wanted: 15, running: 8, pending: 7}
