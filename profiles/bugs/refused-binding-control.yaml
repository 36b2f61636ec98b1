# https://github.com/kai-scheduler/KAI-Scheduler/issues/2075
description: As refused-binding, on a node with room for both. KAI starts the second job.
scheduler: kai
lab: {kai: v0.16.9}
timeout: 60s
nodes: {count: 1, gpus: 8}
load:
  - {name: refused, jobs: 1, start: 2s, gpus: 4, runtime: 1s}
  - {name: behind, jobs: 1, start: 5s, gpus: 4, runtime: 1s}
manifests:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: "${prefix}-no-binding"}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]
      validations: [{expression: "!request.name.startsWith('refused')"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: "${prefix}-no-binding"}
    spec: {policyName: "${prefix}-no-binding", validationActions: [Deny]}
