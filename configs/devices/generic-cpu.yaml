format: 1
name: generic-cpu
description: A made-up x86 node, as a start for calibrate --cluster
class: cpu
vendor: other
compute_units: 2
clock_mhz: 2500
power_w: 0
launch_us: 0.3
memory: {bandwidth_gb_s: 20, capacity_gb: 8}
vector: {f64_flops_per_cycle: 16, f32_flops_per_cycle: 32}
