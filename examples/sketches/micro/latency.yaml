# One wave chases pointers around a ring of lines. A small ring is walked many times, so that the
# first lap does not count; a large one is only begun.
format: 1
name: latency
constants: {footprint_kib: 1024, line: 128, steps: 100000, lines: footprint_kib * 1024 / line}
workgroups: 1
threads: wave_size
footprint_bytes: lines * line
body:
  - loop: step
    count: steps
    body:
      - global_load: step * 7919 % lines * line
      - vector: 'wave_size == 32 ? 4 : 1' # the next address: two dependent 32-bit additions, or one instruction
