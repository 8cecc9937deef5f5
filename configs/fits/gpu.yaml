# Written by `make hpl-calibration`.
format: 1
hpl:
  rochpl:
    dgemm_scale: 1
    trsm_share: 0.50022
    exposed_c_share: 0.074252
    step_us: 371.85
    jitter: 0.003865
    panel_column_us: 19.949
    panel_passes: 50.339
    panel_share: 0.70037
    cached_mb: 0
    pivot_us: 1.6582
    swap_passes: 5.972
    flow_share: 0.90681
    local_share: 0.79457
    nic_share: 0.80117
    swap_crowding: 0
    swap_alignment: 1
    relay_stall: 0
    exposed_share: 0.082925
    low_ratio: 0.84281
    high_ratio: 1.1894
    new_device_width: 0.25
    fitted_runs: 9
    fitted_dgemms: 0
    most_n: 24768000
    most_ranks: 45000
  nvidia:
    dgemm_scale: 1
    trsm_share: 0.50568
    exposed_c_share: 0.70343
    step_us: 6328.5
    jitter: 0.0036704
    panel_column_us: 9.3491
    panel_passes: 46.314
    panel_share: 0.71423
    cached_mb: 0
    pivot_us: 1.2451
    swap_passes: 5.8969
    flow_share: 0.89844
    local_share: 0.80153
    nic_share: 0.82064
    swap_crowding: 0
    swap_alignment: 1
    relay_stall: 0
    exposed_share: 0.11506
    low_ratio: 0.84281
    high_ratio: 1.1894
    new_device_width: 0.25
    fitted_runs: 83
    fitted_dgemms: 0
    most_n: 11796480
    most_ranks: 14400
sustained_gflops_per_w: 80.55
families:
  a100: {sustained: {share: 1.0000, power_w: 400, runs: 24}, host_staging: 5.731}
  b200: {sustained: {share: 0.8800, power_w: 1000, runs: 0}, host_staging: 0.474}
  dcu-bw1000: {sustained: {share: 0.8800, power_w: 800, runs: 0}, host_staging: 0.474}
  dcu-k100-ai: {sustained: {share: 0.8800, power_w: 350, runs: 0}, host_staging: 0.474}
  dcu-k100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.474}
  dcu-z100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.474}
  gh200: {sustained: {share: 0.7765, power_w: 660, runs: 9}, host_staging: 0.457}
  h100: {sustained: {share: 0.8655, power_w: 700, runs: 31}, host_staging: 0.868}
  h200: {sustained: {share: 0.8304, power_w: 700, runs: 12}, host_staging: 0.377}
  mi100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.474}
  mi210: {sustained: {share: 0.5339, power_w: 300, runs: 0}, host_staging: 0.474}
  mi250x-gcd: {sustained: {share: 0.4397, power_w: 280, runs: 6}, host_staging: 0.541}
  mi300a: {sustained: {share: 0.3917, power_w: 550, runs: 3}, host_staging: 0.469}
  mi300x: {sustained: {share: 0.3697, power_w: 750, runs: 0}, host_staging: 0.474}
  mi355x: {sustained: {share: 0.8800, power_w: 1400, runs: 0}, host_staging: 0.474}
  mi50: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.474}
  v100: {sustained: {share: 0.7188, power_w: 300, runs: 7}, host_staging: 0.474}
