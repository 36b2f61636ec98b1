apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: train}
spec:
  failurePolicy: {maxRestarts: 5}
  replicatedJobs:
    - name: driver
      template:
        spec:
          backoffLimit: 0
          template:
            spec:
              containers:
                - {name: driver, image: example.invalid/train:1, resources: {requests: {cpu: 1, memory: 2Gi}}}
    - name: workers
      template:
        spec:
          parallelism: 2
          completions: 2
          backoffLimit: 0
          template:
            spec:
              containers:
                - {name: train, image: example.invalid/train:1, resources: {limits: {nvidia.com/gpu: 4}, requests: {cpu: 4, memory: 16Gi}}}
