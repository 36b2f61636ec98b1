# Keeps the last week of a cluster. Its service account comes from `stormgpu record --print-rbac`. See docs/recordings.md.
apiVersion: v1
kind: Namespace
metadata:
  name: stormgpu
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: recording, namespace: stormgpu}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 20Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: recorder, namespace: stormgpu}
spec:
  replicas: 1
  # A recording has one writer.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: stormgpu-recorder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: stormgpu-recorder}
    spec:
      serviceAccountName: recorder
      securityContext:
        runAsNonRoot: true
        # Remove this on OpenShift, which picks a group itself.
        fsGroup: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: recorder
          image: stormgpu.invalid/stormgpu:0.1.0
          args: [record, --context, in-cluster, --out, /data/recording, --retain, 7d]
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: recording}
