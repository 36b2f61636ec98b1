apiVersion: batch/v1
kind: Job
metadata: {generateName: train-}
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    spec:
      containers:
        - {name: train, image: example.invalid/train:1, resources: {limits: {nvidia.com/gpu: 4}, requests: {cpu: 4, memory: 16Gi}}}
      restartPolicy: Never
