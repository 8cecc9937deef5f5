# One wave chases pointers around a ring of 128-byte lines. A small ring is walked many times, so that the
# first lap does not count; a large one is only begun.
format: 1
name: latency
constants: {footprint_kib: 1024, steps: 100000, lines: footprint_kib * 8}
workgroups: 1
threads: wave_size
footprint_bytes: lines * 128
body:
  - loop: step
    count: steps
    body:
      - global_load: step * 7919 % lines * 128
      - vector: 1
