# What would this change buy? An MI210 with other LDS, matrix rate and bandwidth.
format: 1
name: An MI210 with more LDS, matrix rate or bandwidth

workloads:
  - name: ResNet-50 convolutions
    run: ../resnet50.csv
    fields: {n: 128, dtype: f16}
    weight: 2
  - name: Large GEMM
    run: gemm
    fields: {m: 8192, n: 8192, k: 8192, dtype: f16}

offers:
  - {name: MI210, device: mi210}
  - {name: 2x LDS, device: mi210, set: {lds.size_kb: 128, lds.banks: 64}}
  - {name: 2x matrix rate, device: mi210, set: {matrix.f16_flops_per_cycle: 2048}}
  - {name: 2x bandwidth, device: mi210, set: {memory.bandwidth_gb_s: 3276}}
  - name: All three
    device: mi210
    set: {lds.size_kb: 128, lds.banks: 64, matrix.f16_flops_per_cycle: 2048, memory.bandwidth_gb_s: 3276}
