# Written by `make hpl-calibration`.
format: 1
extend: gpu
hpl:
  netlib:
    dgemm_scale: 0.93507
    trsm_share: 0.58429
    exposed_c_share: 0
    step_us: 0
    jitter: 0.0115
    panel_column_us: 1.0181
    panel_passes: 10.215
    panel_share: 0.58455
    cached_mb: 1.5195
    pivot_us: 6.2362
    swap_passes: 2.3647
    flow_share: 0.15463
    local_share: 0.26393
    nic_share: 0.95327
    swap_crowding: 0.03959
    swap_alignment: 0.68858
    relay_stall: 0.15538
    exposed_share: 0
    low_ratio: 0.95062
    high_ratio: 1.0826
    new_device_width: 0.25
    fitted_runs: 46
    fitted_dgemms: 0
    most_n: 500000
    most_ranks: 1024
