# Each trip reads a table that would fit L1, and a stream that is not read again. Together they exceed L1, so an
# ordinary cache has dropped each of the table's lines before its next use.
format: 1
name: cache unfriendly
constants:
  trips: 300
  table_kb: 'wave_size == 64 ? 12 : 192' # three quarters of an MI210's L1, or an H100's
  row: 16 * wave_size * 4 # bytes that the workgroup reads at a time
  lookups: table_kb * 1024 / row
  streamed: lookups * 2 / 3
workgroups: compute_units
threads: 16 * wave_size
body:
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
