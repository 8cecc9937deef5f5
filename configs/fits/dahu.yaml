# Written by `make hpl-calibration`.
format: 1
extend: gpu
hpl:
  netlib:
    dgemm_scale: 0.94129
    trsm_share: 0.54123
    exposed_c_share: 0
    step_us: 0
    jitter: 0.017812
    panel_column_us: 1.0223
    panel_passes: 9.3081
    panel_share: 0.59583
    cached_mb: 1.0028
    pivot_us: 5.6129
    swap_passes: 3.5214
    flow_share: 0.2989
    local_share: 0.25856
    nic_share: 0.92457
    swap_crowding: 0.094602
    swap_alignment: 0.50309
    relay_stall: 0.13178
    exposed_share: 0
    low_ratio: 0.94691
    high_ratio: 1.0269
    new_device_width: 0.25
    fitted_runs: 46
    fitted_dgemms: 0
    most_n: 500000
    most_ranks: 1024
