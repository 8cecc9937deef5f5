# A matrix transpose through 32 x 32 tiles in LDS. With pitch=32 a column lies in one bank; try pitch=33.
format: 1
name: transpose
constants: {n: 1024, pitch: 32, tiles: n / 32}
workgroups: tiles * tiles
threads: 256
registers: 16
lds_bytes: 32 * pitch * 4
body:
  - loop: i
    count: 4
    body:
      - global_load: 4 * ((group / tiles * 32 + i * 8 + thread / 32) * n + group % tiles * 32 + thread % 32)
        array: input
  - loop: i
    count: 4
    body:
      - lds_store: 4 * ((i * 8 + thread / 32) * pitch + thread % 32)
  - barrier
  - loop: i
    count: 4
    body:
      - lds_load: 4 * (thread % 32 * pitch + i * 8 + thread / 32)
      - global_store: 4 * ((group % tiles * 32 + i * 8 + thread / 32) * n + group / tiles * 32 + thread % 32)
        array: output
