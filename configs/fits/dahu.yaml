# Written by `make hpl-calibration`.
format: 1
extend: gpu
hpl:
  netlib:
    dgemm_scale: 0.91808
    trsm_share: 0.6061
    jitter: 0.0057777
    panel_column_us: 0.96971
    panel_passes: 11.317
    pivot_us: 1.2088
    swap_passes: 2.0886
    flow_share: 0.4071
    local_share: 0.37375
    nic_share: 0.94823
    swap_alignment: 0.048128
    relay_stall: 0.18344
    exposed_share: 0
    low_ratio: 0.9366
    high_ratio: 1.0999
    new_device_width: 0.25
    fitted_runs: 46
    fitted_dgemms: 0
    most_n: 500000
    most_ranks: 1024
