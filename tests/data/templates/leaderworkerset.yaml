apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: serve}
spec:
  replicas: 1
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        containers:
          - {name: serve, image: example.invalid/train:1, resources: {limits: {nvidia.com/gpu: 4}, requests: {cpu: 4, memory: 16Gi}}}
