format: 1
name: dahu
description: Grid'5000 Dahu, 32 nodes of 2 Xeon Gold 6130 on one Omni-Path switch, a rank a core
fit: dahu
network: omni-path
nodes:
  - count: 32
    device: xeon-6130
    devices: 2
    ranks_per_device: 16
    nics: 1
    host: {power_w: 150}
    device_link: {bandwidth_gb_s: {value: 4.6, source: Ezibenroc/thesis}, latency_us: 0.5}
variation:
  device_spread: {value: 0.02, source: "Ezibenroc/hpl, DGEMM fits per socket"}
