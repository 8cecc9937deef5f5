format: 1
name: h200
family: h200
description: NVIDIA H200 SXM
extend: h100
source: NVIDIA's data sheets, as quoted in ai-dynamo/aiconfigurator and karpathy/llm.c
memory: {bandwidth_gb_s: 4800, capacity_gb: 140}
l2: {size_mb: {value: 60, source: as the driver reports it}}
