scenario:
  name: An endpoint holds under a storm
  category: workloads
  requirement: An endpoint's health route, response contract, latency and error rate hold at a set request rate.
  trigger: Jobs ask for four times the cluster. Then the service's demand doubles, and needs two more replicas.
  expected: The replicas get the GPUs of their floor, and the endpoint keeps up.
  validation: >
    Probes of a simulated endpoint, which answers as fast as its Ready replicas allow. Give them a `url` to try your own.
  inspect: >
    `probes`, `replicas` and `classes`.
timeout: 1m
settle: 3s
nodes: {count: 2, gpus: 4}
classes:
  serving: {floor: 4}
  batch: {}
services:
  - name: chat
    class: serving
    replicas: 2
    autoscale: {min: 2, max: 4, target: 8}
    demand: {0s: 16, 5s: 32}
    startup: 500ms
    serves: 10/s
    for: 14s
load:
  - {name: storm, class: batch, jobs: 32, start: 2s, runtime: forever}
probes:
  - {name: health, service: chat, start: 5s, rate: 2/s, expect: {status: 200, json: {status: ok}}}
  - name: generate
    service: chat
    start: 10s
    for: 4s
    rate: 30/s
    body: {prompt: Hello}
    expect: {fields: replicas, json: {service: chat}}
requires:
  - demand: {min: 2}
checks:
  - probe_errors: {max: 0%, probe: health}
  - probe_errors: {max: 1%, probe: generate}
  - probe_latency: {p95: 500ms, probe: generate}
