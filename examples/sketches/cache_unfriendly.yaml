# Lookups in a table that would fit L1, mixed with a stream that is never read again and evicts it.
format: 1
name: cache unfriendly
constants:
  trips: 300
  table_kb: 12 # about three quarters of L1
  streamed: 2 # loads for each lookup
workgroups: compute_units
threads: 16 * wave_size
body:
  - loop: trip
    count: trips
    body:
      - loop: i
        count: streamed
        body:
          - global_load: ((trip * streamed + i) * 16 * wave_size + thread) * 8 % (2048 * 1024)
            array: stream
            bytes: 8
      - {global_load: hash(trip * 1024 + thread) % (table_kb * 256) * 4, array: table}
      - vector: 8
