# Assumed: a four-way HGX board with two NICs.
format: 1
devices: 4
nics: 2
host: {gflops: 2500, power_w: 700}
host_link: {bandwidth_gb_s: 32}
device_link: {bandwidth_gb_s: 230, latency_us: 3}
