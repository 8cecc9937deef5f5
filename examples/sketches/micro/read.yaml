# Every workgroup reads parts of one buffer, four loads at a time, and moves `stride` parts on each trip.
format: 1
name: read
constants:
  footprint_kib: 4096
  size: 256 # threads
  bytes: 16
  groups: 8 * compute_units
  trips: 128
  same: 0 # 1: all workgroups start at the first part
  part: 4 * size * bytes
  parts: max(footprint_kib * 1024 / part, 1)
  stride: 'same ? 1 : groups | 1'
  cycle: groups # workgroups after which the starting parts repeat
workgroups: groups
threads: size
footprint_bytes: footprint_kib * 1024
body:
  - loop: trip
    count: trips
    body:
      - loop: i
        count: 4
        body:
          - global_load: (((1 - same) * (group % cycle) + trip * stride) % parts * part + (i * size + thread) * bytes) % (footprint_kib * 1024)
            bytes: bytes
      - vector: bytes
