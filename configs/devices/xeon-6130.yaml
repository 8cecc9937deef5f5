format: 1
name: xeon-6130
description: Intel Xeon Gold 6130, one socket, with an AVX2 OpenBLAS as in the Dahu study
source: Ezibenroc/thesis
class: cpu
vendor: other
compute_units: 16
clock_mhz: 2400 # all cores in AVX2
power_w: 125
launch_us: 0.284
memory: {bandwidth_gb_s: 128, capacity_gb: 96}
vector: {f64_flops_per_cycle: 16, f32_flops_per_cycle: 32}
gemm:
  source: Ezibenroc/hpl, include/hpl_blas.h
  efficiency: 0.8245
  store_ns: 0.1489
  pack_a_ns: 2.108
  pack_b_ns: 3.333
