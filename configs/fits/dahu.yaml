# Written by `make hpl-calibration`.
format: 1
extend: gpu
hpl:
  netlib:
    dgemm_scale: 0.91349
    trsm_share: 0.61257
    exposed_c_share: 0
    step_us: 0
    jitter: 0.0060174
    panel_column_us: 0.97584
    panel_passes: 14.314
    panel_share: 0.5473
    cached_mb: 3.7401
    pivot_us: 1.3083
    swap_passes: 1.816
    flow_share: 0.41568
    local_share: 0.27956
    nic_share: 0.95363
    swap_alignment: 0.037405
    long_alignment: 0.70221
    relay_stall: 0.18873
    exposed_share: 0
    low_ratio: 0.95261
    high_ratio: 1.0832
    new_device_width: 0.25
    fitted_runs: 46
    fitted_dgemms: 0
    most_n: 500000
    most_ranks: 1024
