format: 1
name: h100
family: h100
description: NVIDIA H100 SXM, 80 GB
source: NVIDIA's data sheets, as quoted in ai-dynamo/aiconfigurator and karpathy/llm.c
vendor: nvidia
arch: sm_90
compute_units: 132
clock_mhz: 1980
power_w: 700
launch_us: {value: 1, source: "measured, in a CUDA graph"}
memory:
  bandwidth_gb_s: 3350
  capacity_gb: 80
  latency_ns: {value: 346, source: "RRZE-HPC/gpu-benches, on a GH200"}
vector:
  f64_flops_per_cycle: 128
  f32_flops_per_cycle: 256
  f16_flops_per_cycle: 512
  bf16_flops_per_cycle: 512
  i8_flops_per_cycle: 512
matrix:
  f64_flops_per_cycle: 256
  tf32_flops_per_cycle: 2048
  f16_flops_per_cycle: 4096
  bf16_flops_per_cycle: 4096
  i8_flops_per_cycle: 8192
  f8_flops_per_cycle: 8192
  sustained_fraction: {value: 0.76, source: "measured: the fastest large f16 GEMMs, in bursts of milliseconds"}
cu:
  source: CUDA 13.0, cuda_occupancy.h
  wave_size: 32
  simds: 4
  wave_slots: 16
  registers: 512
  register_granule: 8
  most_registers: 255
  most_workgroups: 32
lds: {size_kb: 228, banks: 32, granule_bytes: 128, reserved_bytes: 1024}
l1: {size_kb: 256, line_bytes: 128, latency_cycles: 32, bytes_per_cycle: 64, source: RRZE-HPC/gpu-benches}
l2: {size_mb: 50, latency_cycles: 280, bytes_per_cycle: 5120, source: RRZE-HPC/gpu-benches}
