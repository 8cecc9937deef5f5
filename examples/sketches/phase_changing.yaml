# The loops of cache_friendly.yaml and cache_unfriendly.yaml in turn. No fixed threshold suits both.
format: 1
name: phase changing
constants: {phases: 2, trips: 300, table_kb: 12, row: 4 * wave_size}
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
              - {global_load: (trip % 64 * 16 + wave) * 2 * row + lane * 8, array: rows, bytes: 8}
              - vector: 4
      - barrier
      - loop: trip
        count: trips
        body:
          - loop: i
            count: 2
            body:
              - {global_load: ((trip * 2 + i) * 16 * wave_size + thread) * 8 % (2048 * 1024), array: stream, bytes: 8}
          - {global_load: hash(trip * 1024 + thread) % (table_kb * 256) * 4, array: table}
          - vector: 8
      - barrier
