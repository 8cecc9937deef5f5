# Assumed for a device without a node of its own: four cards on PCIe 4 and one NIC.
format: 1
devices: 4
nics: 1
host: {gflops: 2000, power_w: 800}
host_link: {bandwidth_gb_s: 32}
device_link: {bandwidth_gb_s: 25, latency_us: 3}
