format: 1
name: none
bandwidth_gb_s: 0
latency_us: 0
