# Each thread reads 8 bytes from each of `reads` arrays and writes 8 to each of `writes`, `trips` times over.
format: 1
name: stream
constants:
  reads: 1
  writes: 1
  size: 128 # threads
  groups: 8 * compute_units
  trips: 256
  lds_kb: 0 # limits the resident workgroups
  footprint_kib: 1024 * 1024
  elements: footprint_kib * 128 / (reads + writes) / 64 * 64
workgroups: groups
threads: size
lds_bytes: lds_kb * 1024
footprint_bytes: footprint_kib * 1024
body:
  - loop: trip
    count: trips
    body:
      - vector: 4
      - loop: i
        count: reads
        body:
          - {global_load: 8 * (i * elements + ((trip * groups + group) * size + thread) % elements), bytes: 8}
      - vector: 2
      - {global_store: 8 * (((trip * groups + group) * size + thread) % elements), bytes: 8, array: out, if: writes}
