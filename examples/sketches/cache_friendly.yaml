# Each wave reads a line four times in quick succession and then moves on. An ordinary L1 serves three of
# the four; a filter that waits for proof of reuse misses them.
format: 1
name: cache friendly
constants: {trips: 400, row: 4 * wave_size}
workgroups: compute_units
threads: 8 * wave_size
body:
  - loop: trip
    count: trips
    body:
      - loop: use
        count: 4
        body:
          - {global_load: (trip % 64 * 8 + wave) * 2 * row + lane * 8 + group % 8 * 1024 * row, bytes: 8}
          - vector: 4
