# The loops of cache_friendly.yaml and cache_unfriendly.yaml in turn. No fixed threshold suits both.
format: 1
name: phase changing
constants:
  phases: 2
  trips: 300
  table_kb: 'wave_size == 64 ? 12 : 192'
  row: 16 * wave_size * 4
  lookups: table_kb * 1024 / row
  streamed: lookups * 2 / 3
workgroups: compute_units
threads: 16 * wave_size
body:
  - loop: phase
    count: phases
    body:
      - loop: trip
        count: trips
        body:
          - loop: use
            count: 4
            body:
              - {global_load: trip % 64 * 2 * row + thread * 8, array: rows, bytes: 8}
              - vector: 4
      - loop: trip
        count: trips
        body:
          - loop: i
            count: lookups
            body:
              - {global_load: i * row + thread * 4, array: table}
              - {global_load: (trip * streamed + i) * row % (2 << 20) + thread * 4, array: stream, if: i < streamed}
          - vector: 4
          - barrier
