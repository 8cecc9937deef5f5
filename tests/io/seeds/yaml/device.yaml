---
format: 1
Clock MHz: {value: 1500, range: [1400, 1600], source: "a guess"}
l1: &cache {size_kb: 16, latency_ns: 50}
l2:
  <<: *cache
  latency_ns: 120
sizes: [1, 2, 4]
nodes:
  - count: 2
---
