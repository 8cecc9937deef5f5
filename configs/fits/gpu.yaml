# Written by `make hpl-calibration`.
format: 1
hpl:
  rochpl:
    dgemm_scale: 1
    trsm_share: 0.50025
    jitter: 0.0038779
    panel_column_us: 20.586
    panel_passes: 50.485
    pivot_us: 1.8287
    swap_passes: 5.9743
    flow_share: 0.90406
    local_share: 0.79496
    nic_share: 0.80346
    swap_alignment: 1
    relay_stall: 0
    exposed_share: 0.083831
    low_ratio: 0.83423
    high_ratio: 1.2274
    new_device_width: 0.25
    fitted_runs: 9
    fitted_dgemms: 0
    most_n: 24768000
    most_ranks: 45000
  nvidia:
    dgemm_scale: 1
    trsm_share: 0.50518
    jitter: 0.0040983
    panel_column_us: 9.7387
    panel_passes: 63.641
    pivot_us: 1.8188
    swap_passes: 5.8742
    flow_share: 0.89985
    local_share: 0.79994
    nic_share: 0.81238
    swap_alignment: 1
    relay_stall: 0
    exposed_share: 0.26442
    low_ratio: 0.83423
    high_ratio: 1.2274
    new_device_width: 0.25
    fitted_runs: 83
    fitted_dgemms: 0
    most_n: 11796480
    most_ranks: 14400
sustained_gflops_per_w: 79.01
families:
  a100-40gb: {sustained: {share: 0.7318, power_w: 400, runs: 6}, nic_efficiency: 0.800}
  a100: {sustained: {share: 0.9337, power_w: 400, runs: 18}, nic_efficiency: 0.139}
  b200: {sustained: {share: 0.9500, power_w: 1000, runs: 0}, nic_efficiency: 0.810}
  dcu-bw1000: {sustained: {share: 0.9500, power_w: 800, runs: 0}, nic_efficiency: 0.810}
  dcu-k100-ai: {sustained: {share: 0.9500, power_w: 350, runs: 0}, nic_efficiency: 0.810}
  dcu-k100: {sustained: {share: 0.9500, power_w: 300, runs: 0}, nic_efficiency: 0.810}
  dcu-z100: {sustained: {share: 0.9500, power_w: 300, runs: 0}, nic_efficiency: 0.810}
  gh200: {sustained: {share: 0.7709, power_w: 660, runs: 9}, nic_efficiency: 0.840}
  h100: {sustained: {share: 0.7872, power_w: 700, runs: 31}, nic_efficiency: 0.857}
  h200: {sustained: {share: 0.8078, power_w: 700, runs: 12}, nic_efficiency: 0.854}
  mi100: {sustained: {share: 0.9500, power_w: 300, runs: 0}, nic_efficiency: 0.810}
  mi210: {sustained: {share: 0.5237, power_w: 300, runs: 0}, nic_efficiency: 0.810}
  mi250x-gcd: {sustained: {share: 0.4460, power_w: 280, runs: 6}, nic_efficiency: 0.804}
  mi300a: {sustained: {share: 0.3990, power_w: 550, runs: 3}, nic_efficiency: 0.816}
  mi300x: {sustained: {share: 0.3626, power_w: 750, runs: 0}, nic_efficiency: 0.810}
  mi355x: {sustained: {share: 0.9500, power_w: 1400, runs: 0}, nic_efficiency: 0.810}
  mi50: {sustained: {share: 0.9500, power_w: 300, runs: 0}, nic_efficiency: 0.810}
  v100: {sustained: {share: 0.7067, power_w: 300, runs: 7}, nic_efficiency: 0.783}
