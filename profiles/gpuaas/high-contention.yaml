scenario:
  name: Thousands of jobs
  category: reliability
  level: MUST
  requirement: >
    With thousands of jobs that want several times the capacity, every invariant holds and the GPUs stay busy.
  trigger: >
    Three tenants submit 2,000 jobs in 50 s. The jobs are long enough for a small machine to keep up with their
    turnover.
  expected: Whatever comes free is soon taken again.
  validation: The share of GPUs that is allocated while work waits. The run is cut off with the queue still full.
  inspect: The timeline of report.html.
  elastic: true
timeout: 56s
nodes: {count: 32, gpus: 4}
tenants: {vision: {}, speech: {}, research: {}}
load:
  - {name: vision, tenant: vision, jobs: 1000, arrival: {constant: 20/s}, runtime: {uniform: {min: 20s, max: 90s}}}
  - {name: speech, tenant: speech, jobs: 600, arrival: {constant: 12/s}, runtime: {uniform: {min: 20s, max: 90s}}}
  - name: research
    tenant: research
    jobs: 400
    arrival: {constant: 8/s}
    gpus: 2
    runtime: {uniform: {min: 20s, max: 90s}}
requires:
  - demand: {min: 10}
checks:
  - gpu_allocation: {min: 80%}
