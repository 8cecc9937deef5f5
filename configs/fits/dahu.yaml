format: 1
extend: gpu
