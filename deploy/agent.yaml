# Samples the GPUs of every node, for as long as a run or a recording reads them. See docs/gpus.md.
apiVersion: v1
kind: Namespace
metadata:
  name: stormgpu-agents
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: stormgpu-agent, namespace: stormgpu-agents}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: stormgpu-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stormgpu-agent}
    spec:
      nodeSelector: {nvidia.com/gpu.present: "true"}
      tolerations: [{key: nvidia.com/gpu, operator: Exists}]
      # Remove this where NVIDIA's runtime is the default and there is no such class.
      runtimeClassName: nvidia
      # NVML gives the host's process ids.
      hostPID: true
      automountServiceAccountToken: false
      containers:
        - name: agent
          image: stormgpu.invalid/stormgpu:0.1.0
          args: [agent, --listen, "[$(POD_IP)]:9402"]
          ports: [{name: samples, containerPort: 9402}]
          env:
            - {name: NODE_NAME, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
            - {name: STORMGPU_AGENT_TOKEN, valueFrom: {secretKeyRef: {name: stormgpu-agent, key: token}}}
            # It sees every GPU, and takes none from the scheduler.
            - {name: NVIDIA_VISIBLE_DEVICES, value: all}
            - {name: NVIDIA_DRIVER_CAPABILITIES, value: utility}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsUser: 0
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
