# https://github.com/kubernetes/kubernetes/issues/135205
description: As ready-on-dead-node, where the controller manager lives to mark them all.
timeout: 58s
settle: 35s
lab:
  kubernetes: 1.34.3
  timers: stock
  flags: {controller-manager: {node-monitor-grace-period: 16s, node-monitor-period: 1s}}
nodes: {count: 3}
load:
  - {name: serve, kind: Pod, jobs: 24, gpus: 1, runtime: forever}
faults:
  - {at: 2s, kind: node-loss, nodes: [gpu-0]}
  - {at: 3s, kind: request-hold, target: controller-manager, verb: update, resource: pods, subresource: status, for: 17s}
