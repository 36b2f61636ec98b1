scenario:
  name: A whole node is kept free
  category: fragmentation
  level: SHOULD
  requirement: After small jobs have come and gone, a job can still have all the GPUs of one node.
  trigger: >
    Short and lasting jobs of one GPU arrive, never more than fit on one of the two nodes. Then a job wants a whole
    node.
  expected: The small jobs were packed, so it starts at once.
  validation: >
    Its wait. Every scheduler is set to pack. kube-scheduler does not score claims, so under DRA it packs by CPU.
  inspect: >
    `stormgpu sql RUN stranded-gpus`.
timeout: 1m
settle: 5s
nodes: {count: 2, gpus: 4, cpu: 8}
volcano: {binpack: true}
kube:
  config:
    profiles:
      - plugins:
          score:
            disabled: [{name: NodeResourcesBalancedAllocation}, {name: PodTopologySpread}]
        pluginConfig:
          - name: NodeResourcesFit
            args:
              scoringStrategy:
                type: MostAllocated
                resources: [{name: nvidia.com/gpu, weight: 10}, {name: cpu, weight: 1}]
load:
  - {name: lasting, jobs: 3, arrival: {constant: 1/s}, cpu: 1, runtime: forever}
  - {name: short, jobs: 2, start: 300ms, arrival: {constant: 1/s}, cpu: 1, runtime: 300ms}
  - {name: whole, jobs: 1, start: 4500ms, gpus: 4, cpu: 1, runtime: forever}
requires:
  - outcome: {min: 100%, load: lasting, state: running}
checks:
  - queue_wait: {max: 4s, load: whole}
