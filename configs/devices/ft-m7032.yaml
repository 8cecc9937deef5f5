format: 1
description: FT-M7032, one of its four DSP clusters
class: manycore
vendor: other
arch: ft-matrix

compute_units: {value: 8, source: "github.com/Git-AIbert/dsp_compiler"}
clock_mhz: {value: 1800, source: "github.com/Git-AIbert/dsp_compiler"}
launch_us: {value: 5, range: [1, 50], source: "assumed; no figure is published"}
vector:
  f64_flops_per_cycle: {value: 96, source: "3 FMA units of 16 lanes (github.com/Git-AIbert/dsp_compiler)"}
  f32_flops_per_cycle: {value: 192, range: [96, 192], source: "recalled as twice the f64 rate"}
memory:
  bandwidth_gb_s: {value: 42.6, range: [38.4, 51.2], source: "recalled from arXiv 2208.05872"}
  capacity_gb: {value: 32, range: [16, 32], source: "assumed"}
  latency_ns: {value: 200, range: [100, 1000], source: "assumed; the DMA's start-up is unknown"}
lds:
  size_kb: {value: 768, source: "AM (github.com/Git-AIbert/dsp_compiler)"}
  scalar_kb: {value: 64, source: "SM (github.com/Git-AIbert/dsp_compiler)"}
pipeline:
  issue_slots: {value: 11, source: "5 scalar and 6 vector (github.com/Git-AIbert/dsp_compiler)"}
  fma_slots: {value: 3, source: "github.com/Git-AIbert/dsp_compiler"}
  other_slots: {value: 8, source: "the rest of the 11"}
  memory_slots: {value: 2, range: [1, 4], source: "recalled from arXiv 2208.05872; its 512 bytes a cycle would be 4 vectors"}
  load_slots: {value: 2, range: [1, 4], source: "recalled from arXiv 2208.05872"}
  store_slots: {value: 2, range: [1, 4], source: "recalled from arXiv 2208.05872"}
  shuffle_slots: {value: 1, range: [1, 2], source: "recalled: one vector integer slot"}
  splat_bytes_per_cycle: {value: 8, range: [8, 16], source: "recalled from arXiv 2208.05872"}
  registers: {value: 64, range: [32, 64], source: "recalled from arXiv 2208.05872"}
  fma_cycles: {value: 6, range: [4, 8], source: "recalled from arXiv 2208.05872"}
  load_cycles: {value: 9, range: [7, 11], source: "recalled from arXiv 2208.05872"}
dma:
  line_bytes: {value: 64, range: [32, 128], source: "assumed: one DDR4 burst"}
  write_latency_ns: {value: 200, range: [100, 1000], source: "assumed"}
  read_efficiency: {value: 0.9, range: [0.7, 0.95], source: "assumed"}
  write_efficiency: {value: 0.8, range: [0.6, 0.95], source: "assumed"}
  core_read_bytes_per_cycle: {value: 32, range: [8, 64], source: "assumed"}
  core_write_bytes_per_cycle: {value: 32, range: [8, 64], source: "assumed"}
  run_overhead_bytes: {value: 128, range: [0, 512], source: "assumed"}
  partial_write_bytes: {value: 128, range: [0, 1000], source: "assumed"}
