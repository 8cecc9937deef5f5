format: 1
name: gh200
family: gh200
description: The GPU of an NVIDIA GH200, 96 GB
extend: h100
source: eth-cscs/cscs-docs, Alps hardware
power_w: 660 # the module, its Grace CPU included
memory: {bandwidth_gb_s: 4000, capacity_gb: {value: 95, range: [94, 96], source: "recalled, not checked against a source"}}
l2: {size_mb: {value: 60, source: RRZE-HPC/gpu-benches}}
