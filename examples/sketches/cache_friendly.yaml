# Each wave reads a line four times in quick succession and then moves on. An ordinary L1 serves three of
# the four; a filter that waits for proof of reuse serves one.
format: 1
name: cache friendly
constants: {trips: 300, row: 16 * wave_size * 4}
workgroups: compute_units
threads: 16 * wave_size
body:
  - loop: trip
    count: trips
    body:
      - loop: use
        count: 4
        body:
          - {global_load: trip % 64 * 2 * row + thread * 8, array: rows, bytes: 8}
          - vector: 4
