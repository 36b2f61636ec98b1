# A patch for agent.yaml. NVML shows MIG instances only to a container with SYS_ADMIN. See docs/gpus.md.
spec:
  template:
    spec:
      containers:
        - name: agent
          env: [{name: NVIDIA_MIG_MONITOR_DEVICES, value: all}]
          securityContext:
            allowPrivilegeEscalation: true
            capabilities: {add: [SYS_ADMIN]}
