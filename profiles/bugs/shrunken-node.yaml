description: A restarted Volcano binds a pod to a full node that has lost a GPU.
scheduler: volcano
nodes: {count: 1, gpus: 4}
load:
  - {name: first, jobs: 1, gpus: 4, runtime: forever}
  - {name: second, jobs: 1, start: 12s, gpus: 1, runtime: forever}
faults:
  - {at: 4s, kind: object-patch, object: Node/gpu-0, subresource: status, patch: {status: {allocatable: {nvidia.com/gpu: "3"}}}}
  - {at: 5s, kind: controller-kill, target: scheduler}
