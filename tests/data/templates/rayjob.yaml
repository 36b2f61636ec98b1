apiVersion: ray.io/v1
kind: RayJob
metadata: {name: tune}
spec:
  entrypoint: python tune.py
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    headGroupSpec:
      template:
        spec:
          containers:
            - {name: head, image: example.invalid/train:1, resources: {requests: {cpu: 1, memory: 2Gi}}}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 2
        minReplicas: 2
        maxReplicas: 2
        template:
          spec:
            containers:
              - {name: worker, image: example.invalid/train:1, resources: {limits: {nvidia.com/gpu: 4}, requests: {cpu: 4, memory: 16Gi}}}
