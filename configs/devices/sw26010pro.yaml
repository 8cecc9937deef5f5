format: 1
description: Shenwei SW26010pro, one of its six core groups
class: manycore
vendor: other
arch: sw64
selector: sw26010pro

# The DMA and RMA figures come from a chip that calls itself SW39000. It has the same array, scratchpad and
# clock, but that it is an SW26010pro is unconfirmed, so each of them has a range.
compute_units: {value: 64, source: "en.wikipedia.org/wiki/Sunway_SW26010"}
clock_mhz: {value: 2250, source: "github.com/liuchang2289880191/sw_test"}
launch_us: {value: 5, range: [1, 20], source: "assumed; no figure is published"}
vector:
  f64_flops_per_cycle: {value: 16, source: "13.8 TFLOP/s a chip (tomshardware.com)"}
  f32_flops_per_cycle: {value: 32, range: [16, 32], source: "27.6 TFLOP/s a chip (tomshardware.com); others give the f64 rate"}
  f16_flops_per_cycle: {value: 64, range: [32, 64], source: "55 TFLOP/s a chip, recalled"}
memory:
  bandwidth_gb_s: {value: 51.2, source: "en.wikipedia.org/wiki/Sunway_SW26010"}
  capacity_gb: {value: 16, source: "en.wikipedia.org/wiki/Sunway_SW26010"}
  latency_ns: {value: 218, range: [196, 260], source: "SW39000: a DMA read starts in 441 to 490 cycles"}
lds:
  size_kb: {value: 256, source: "tomshardware.com; none of it used as a cache"}
array:
  side: {value: 8, source: "en.wikipedia.org/wiki/Sunway_SW26010"}
  cluster_side: {value: 2, source: "chipsandcheese.com, 2023-11-20"}
pipeline:
  issue_slots: {value: 2, source: "tomshardware.com"}
  fma_slots: {value: 1, source: "16 f64 flops a cycle on 512 bits"}
  other_slots: {value: 1, range: [1, 2], source: "recalled: one FMA beside one load, store or integer instruction"}
  memory_slots: {value: 1, range: [1, 2], source: "recalled: 64 bytes a cycle"}
  load_slots: {value: 1, range: [1, 2], source: "recalled: 64 bytes a cycle"}
  store_slots: {value: 1, range: [1, 2], source: "recalled: 64 bytes a cycle"}
  registers: {value: 32, range: [32, 64], source: "recalled"}
  fma_cycles: {value: 7, range: [6, 8], source: "recalled"}
  load_cycles: {value: 5, range: [4, 7], source: "recalled as 4 to 7"}
dma:
  line_bytes: {value: 128, source: "github.com/liuchang2289880191/sw_test"}
  write_latency_ns: {value: 107, range: [90, 130], source: "SW39000: 240 cycles"}
  read_efficiency: {value: 0.934, range: [0.85, 0.95], source: "SW39000: 47.8 GB/s from 4 KiB"}
  write_efficiency: {value: 0.703, range: [0.65, 0.8], source: "SW39000: 36 GB/s"}
  core_read_bytes_per_cycle: {value: 17.7, range: [15, 20], source: "SW39000"}
  core_write_bytes_per_cycle: {value: 18.7, range: [15, 20], source: "SW39000"}
  run_overhead_bytes: {value: 282, range: [0, 320], source: "SW39000: 7.1 bytes a cycle at 128 bytes; assumed to apply to each run of a strided request too"}
  partial_write_bytes: {value: 1000, range: [730, 1460], source: "SW39000: 32 to 64 cycles, from its short and unaligned writes"}
rma:
  latency_cycles: {value: 98, range: [85, 115], source: "SW39000"}
  hop_cycles: {value: 4, range: [3, 5], source: "SW39000"}
  start_cycles: {value: 114, range: [100, 130], source: "SW39000"}
  bytes_per_cycle: {value: 25.6, range: [22, 29], source: "SW39000"}
  broadcast_bytes_per_cycle: {value: 25.6, range: [8, 29], source: "assumed to be a put's; never measured"}
  cluster_bytes_per_cycle: {value: 22.5, range: [21, 102], source: "SW39000: 21 to 24 at 1 KiB, where start-ups may be the limit"}
