format: 1
name: mi210-example
description: 16 nodes of 4 MI210 on PCIe 4, with one HDR InfiniBand port each
network:
  extend: ib-hdr
  oversubscription: 1
nodes:
  - count: 16
    device: mi210
    devices: 4
    nics: 1
    host: {gflops: 2500, power_w: 800}
    host_link: {bandwidth_gb_s: 32}
    device_link: {bandwidth_gb_s: 25, latency_us: 3}
variation:
  device_spread: 0.015
