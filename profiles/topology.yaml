description: Gangs ask for one rack or node, and pods for one NVLink domain or NUMA node, among small jobs.
timeout: 2m
nodes:
  - {pool: h100, count: 6, gpus: 8, racks: 3, numa_nodes: 2, nvlink_domains: 4}
load:
  - {name: small, jobs: 20, arrival: {constant: 5/s}, runtime: 1s}
  - {name: rack, jobs: 3, arrival: {constant: 1/s}, pods: 3, gpus: 2, topology: rack, runtime: 2s}
  - {name: node, jobs: 3, arrival: {constant: 1/s}, pods: 2, gpus: 1, topology: node, runtime: 2s}
  - {name: numa, jobs: 3, arrival: {constant: 1/s}, gpus: 3, topology: numa}
  - {name: nvlink, jobs: 3, arrival: {constant: 1/s}, gpus: 2, topology: nvlink}
checks:
  - topology_respected
  - outcome: {min: 100%}
