format: 1
name: frontier
description: OLCF Frontier, 9,856 nodes of 4 MI250X (8 GCDs)
network: slingshot-11
nodes:
  - {count: 9856, device: mi250x-gcd, devices: 8, nics: 4}
