# Written by `make hpl-calibration`.
format: 1
hpl:
  rochpl:
    dgemm_scale: 1
    trsm_share: 0.50045
    exposed_c_share: 0.083419
    step_us: 368.93
    jitter: 0.0038575
    panel_column_us: 19.839
    panel_passes: 50.409
    panel_share: 0.70075
    cached_mb: 0
    pivot_us: 1.8195
    swap_passes: 5.9604
    flow_share: 0.9043
    local_share: 0.79483
    nic_share: 0.80357
    swap_alignment: 1
    long_alignment: 1
    relay_stall: 0
    exposed_share: 0.083714
    low_ratio: 0.8411
    high_ratio: 1.2128
    new_device_width: 0.25
    fitted_runs: 9
    fitted_dgemms: 0
    most_n: 24768000
    most_ranks: 45000
  nvidia:
    dgemm_scale: 1
    trsm_share: 0.50149
    exposed_c_share: 0.16471
    step_us: 371.88
    jitter: 0.003838
    panel_column_us: 9.1229
    panel_passes: 44.983
    panel_share: 0.70866
    cached_mb: 0
    pivot_us: 1.421
    swap_passes: 5.9575
    flow_share: 0.90011
    local_share: 0.80197
    nic_share: 0.81483
    swap_alignment: 1
    long_alignment: 1
    relay_stall: 0
    exposed_share: 0.15288
    low_ratio: 0.8411
    high_ratio: 1.2128
    new_device_width: 0.25
    fitted_runs: 83
    fitted_dgemms: 0
    most_n: 11796480
    most_ranks: 14400
sustained_gflops_per_w: 79.34
families:
  a100-40gb: {sustained: {share: 0.7478, power_w: 400, runs: 6}, host_staging: 0.500}
  a100: {sustained: {share: 0.9895, power_w: 400, runs: 18}, host_staging: 5.812}
  b200: {sustained: {share: 0.8800, power_w: 1000, runs: 0}, host_staging: 0.539}
  dcu-bw1000: {sustained: {share: 0.8800, power_w: 800, runs: 0}, host_staging: 0.539}
  dcu-k100-ai: {sustained: {share: 0.8800, power_w: 350, runs: 0}, host_staging: 0.539}
  dcu-k100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.539}
  dcu-z100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.539}
  gh200: {sustained: {share: 0.7516, power_w: 660, runs: 9}, host_staging: 0.468}
  h100: {sustained: {share: 0.7943, power_w: 700, runs: 31}, host_staging: 0.795}
  h200: {sustained: {share: 0.8027, power_w: 700, runs: 12}, host_staging: 0.357}
  mi100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.539}
  mi210: {sustained: {share: 0.5259, power_w: 300, runs: 0}, host_staging: 0.539}
  mi250x-gcd: {sustained: {share: 0.4593, power_w: 280, runs: 6}, host_staging: 0.577}
  mi300a: {sustained: {share: 0.4049, power_w: 550, runs: 3}, host_staging: 0.474}
  mi300x: {sustained: {share: 0.3641, power_w: 750, runs: 0}, host_staging: 0.539}
  mi355x: {sustained: {share: 0.8800, power_w: 1400, runs: 0}, host_staging: 0.539}
  mi50: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.539}
  v100: {sustained: {share: 0.6971, power_w: 300, runs: 7}, host_staging: 0.637}
