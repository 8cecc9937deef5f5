format: 1
name: mi250x-gcd
family: mi250x-gcd
description: One of the two dies of an AMD Instinct MI250X, which software sees as a GPU
extend: mi210
source: ROCm documentation, GPU specifications and architecture pages
compute_units: 110
power_w: {value: 280, range: [250, 280], source: "half of the module's 500 to 560 W; recalled"}
