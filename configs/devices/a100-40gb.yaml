format: 1
name: a100-40gb
description: NVIDIA A100 SXM, 40 GB
extend: a100
source: NVIDIA's data sheets, as quoted in ai-dynamo/aiconfigurator and karpathy/llm.c
memory: {bandwidth_gb_s: {value: 1555, range: [1550, 1560], source: "recalled, not checked against a source"}, capacity_gb: 40}
