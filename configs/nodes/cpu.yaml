# Assumed for CPUs: two sockets and one NIC. Ranks of a node copy through memory.
format: 1
devices: 2
nics: 1
host: {gflops: 2000, power_w: 200}
host_link: {bandwidth_gb_s: 32}
device_link: {bandwidth_gb_s: 5, latency_us: 0.5}
