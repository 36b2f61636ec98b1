scenario:
  name: A limit above its request is Burstable
  category: capacity
  requirement: A pod whose memory request equals its limit, with a CPU request of 2 and a limit of 4, is Burstable.
  trigger: One such pod runs.
  expected: Its QoS class is Burstable.
  validation: The class in the pod's status.
  inspect: >
    The pod in `events`, beside what `stormgpu plan` predicts.
timeout: 1m
nodes: {count: 1, gpus: 4}
load:
  - {name: limited, jobs: 1, cpu: 2, memory: 1Gi, limits: {cpu: 4, memory: 1Gi}}
checks:
  - outcome: {min: 100%}
  - sql: sql/burstable.sql
