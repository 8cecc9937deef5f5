# Written by `make hpl-calibration`.
format: 1
hpl:
  rochpl:
    dgemm_scale: 1
    trsm_share: 0.50091
    exposed_c_share: 0.05952
    step_us: 359.29
    jitter: 0.0038556
    panel_column_us: 19.452
    panel_passes: 47.832
    panel_share: 0.70304
    cached_mb: 0
    pivot_us: 1.5886
    swap_passes: 5.8867
    flow_share: 0.90909
    local_share: 0.79333
    nic_share: 0.80177
    relay_stall: 0
    exposed_share: 0.082001
    low_ratio: 0.8433
    high_ratio: 1.2032
    new_device_width: 0.25
    fitted_runs: 9
    fitted_dgemms: 0
    most_n: 24768000
    most_ranks: 45000
  nvidia:
    dgemm_scale: 1
    trsm_share: 0.50634
    exposed_c_share: 0.61021
    step_us: 7683.1
    jitter: 0.0037596
    panel_column_us: 8.2412
    panel_passes: 42.428
    panel_share: 0.71724
    cached_mb: 0
    pivot_us: 1.208
    swap_passes: 5.7559
    flow_share: 0.8993
    local_share: 0.80264
    nic_share: 0.82077
    relay_stall: 0
    exposed_share: 0.11676
    low_ratio: 0.8433
    high_ratio: 1.2032
    new_device_width: 0.25
    fitted_runs: 83
    fitted_dgemms: 0
    most_n: 11796480
    most_ranks: 14400
sustained_gflops_per_w: 86.14
families:
  a100: {sustained: {share: 1.0000, power_w: 400, runs: 24}, host_staging: 5.769}
  b200: {sustained: {share: 0.8800, power_w: 1000, runs: 0}, host_staging: 0.504}
  dcu-bw1000: {sustained: {share: 0.8800, power_w: 800, runs: 0}, host_staging: 0.504}
  dcu-k100-ai: {sustained: {share: 0.8800, power_w: 350, runs: 0}, host_staging: 0.504}
  dcu-k100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.504}
  dcu-z100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.504}
  gh200: {sustained: {share: 0.7849, power_w: 660, runs: 9}, host_staging: 0.457}
  h100: {sustained: {share: 0.8684, power_w: 700, runs: 31}, host_staging: 0.627}
  h200: {sustained: {share: 0.8370, power_w: 700, runs: 12}, host_staging: 0.368}
  mi100: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.504}
  mi210: {sustained: {share: 0.5710, power_w: 300, runs: 0}, host_staging: 0.504}
  mi250x-gcd: {sustained: {share: 0.4847, power_w: 280, runs: 6}, host_staging: 0.529}
  mi300a: {sustained: {share: 0.4861, power_w: 550, runs: 3}, host_staging: 0.458}
  mi300x: {sustained: {share: 0.3953, power_w: 750, runs: 0}, host_staging: 0.504}
  mi355x: {sustained: {share: 0.8800, power_w: 1400, runs: 0}, host_staging: 0.504}
  mi50: {sustained: {share: 0.8800, power_w: 300, runs: 0}, host_staging: 0.504}
  v100: {sustained: {share: 0.7172, power_w: 300, runs: 7}, host_staging: 0.504}
