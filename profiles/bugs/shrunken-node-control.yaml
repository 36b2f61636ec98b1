description: As shrunken-node, but the node keeps its GPUs.
scheduler: volcano
nodes: {count: 1, gpus: 4}
load:
  - {name: first, jobs: 1, gpus: 4, runtime: forever}
  - {name: second, jobs: 1, start: 12s, gpus: 1, runtime: forever}
faults:
  - {at: 4s, kind: object-patch, object: Node/gpu-0, subresource: status, patch: {status: {allocatable: {nvidia.com/gpu: "4"}}}}
  - {at: 5s, kind: controller-kill, target: scheduler}
