scenario:
  name: A job gets the domain that it asks for
  category: fragmentation
  level: MAY
  requirement: A job that asks for one rack, NUMA node or NVLink domain is placed within one.
  trigger: >
    Three gangs each want two nodes of one rack, of which there are three. Then pods ask for one NUMA node or NVLink
    domain.
  expected: No gang spans racks. Where devices are claimed, no pod spans domains.
  validation: The rack of every node that was bound, and under DRA the domain of every device.
  inspect: >
    `pods` with `nodes`, and `allocations` with `devices`.
timeout: 1m
nodes: {count: 6, gpus: 4, racks: 3, numa_nodes: 2, nvlink_domains: 2}
load:
  - {name: rack, jobs: 3, arrival: {constant: 1/s}, pods: 2, gpus: 3, topology: rack, runtime: 2s}
  - {name: numa, jobs: 2, start: 5s, gpus: 2, topology: numa, runtime: 500ms}
  - {name: nvlink, jobs: 2, start: 5s, gpus: 2, topology: nvlink, runtime: 500ms}
checks:
  - topology_respected
  - outcome: {min: 100%}
