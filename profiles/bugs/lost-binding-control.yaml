description: As lost-binding, but the binding that fails was never applied.
lab: {kubernetes: 1.34.3}
nodes: {count: 1, gpus: 4}
load:
  - {name: train, jobs: 2, start: 1s, gpus: 4, runtime: 5s}
faults:
  - {kind: node-drain, for: 5s}
  - {at: 3s, kind: watch-delay, target: scheduler, resource: pods, for: 6s}
  - {at: 3s, kind: request-fail, target: scheduler, resource: pods, subresource: binding, for: 6s}
