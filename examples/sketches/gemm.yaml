# An f16 GEMM of n x n x n. Four waves share a 128 x 128 tile and take 32 values of k a step.
# Try pitch=64 (bank conflicts) and stages=1 (no loads in flight while multiplying).
format: 1
name: sketched gemm
constants:
  n: 4096
  stages: 2
  pitch: 'wave_size == 64 ? 96 : 80' # bytes from one row of a tile to the next
  tiles: n / 128
  loads: 128 / wave_size # of 16 bytes, for each of A and B in a step
  panel: 128 * pitch
workgroups: tiles * tiles
threads: 4 * wave_size
registers: 168
lds_bytes: stages * 2 * panel
body:
  - loop: step
    count: n / 32 + stages - 1
    body:
      - wait: 2 * loads * (stages - 2)
        if: stages > 1
      - barrier
      - loop: i
        count: loads
        if: step < n / 32
        body:
          - prefetch: (group % tiles * 128 + i * wave_size + thread / 4) * n * 2 + step * 64 + thread % 4 * 16
            to: step % stages * 2 * panel + (i * wave_size + thread / 4) * pitch + thread % 4 * 16
            array: a
            bytes: 16
            cache: l2
          - prefetch: (group / tiles * 128 + i * wave_size + thread / 4) * n * 2 + step * 64 + thread % 4 * 16
            to: step % stages * 2 * panel + panel + (i * wave_size + thread / 4) * pitch + thread % 4 * 16
            array: b
            bytes: 16
            cache: l2
      - {wait: 0, if: stages == 1}
      - {barrier: all, if: stages == 1}
      - loop: slice
        count: 64 / wave_size
        if: step >= stages - 1
        body:
          - loop: block
            count: 4
            body:
              - lds_load: (wave % 2 * 64 + block * 16 + lane % 16) * pitch + slice * 32 + lane / 16 * 16
                bytes: 16
              - lds_load: panel + (wave / 2 * 64 + block * 16 + lane % 16) * pitch + slice * 32 + lane / 16 * 16
                bytes: 16
          - {matrix: wave_size / 2, dtype: f16, shape: 16x16x16, accumulators: 16}
  - loop: i
    count: 512 / wave_size
    body:
      - vector: 8
      - global_store: (group / tiles * 128 + i * wave_size / 4 + thread / 16) * n * 2 + group % tiles * 256 + thread % 16 * 16
        array: c
        bytes: 16
