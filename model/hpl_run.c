#include "model/hpl_run.h"

wc_hpl_run wc_hpl_run_blank(wc_hpl_implementation implementation)
{
    return (wc_hpl_run){.implementation = implementation,
                        .n = WC_UNSET,
                        .nb = WC_UNSET,
                        .p = WC_UNSET,
                        .q = WC_UNSET,
                        .bcast = WC_UNSET,
                        .depth = WC_UNSET,
                        .swap = WC_UNSET,
                        .swap_threshold = 128,
                        .split = 0.3};
}

wc_hpl_run wc_hpl_run_effective(const wc_hpl_run *run)
{
    wc_hpl_run real = *run;
    const bool is_netlib = run->implementation == WC_HPL_NETLIB,
               is_nvidia = run->implementation == WC_HPL_NVIDIA;
    if (real.bcast == WC_UNSET || is_nvidia)
        real.bcast = is_netlib ? WC_BCAST_RING_MODIFIED : WC_BCAST_RING;
    if (real.depth == WC_UNSET || !is_netlib)
        real.depth = 1;
    if (real.swap == WC_UNSET || !is_netlib)
        real.swap = is_netlib ? WC_SWAP_MIX : WC_SWAP_LONG;
    if (real.placement == WC_PLACE_AUTO)
        real.placement = is_netlib ? WC_PLACE_ROW : is_nvidia ? WC_PLACE_COLUMN : WC_PLACE_TILE;
    if (is_nvidia && real.nb > 0 && real.n > real.nb)
        real.n -= real.n % real.nb;
    real.is_panel_on_host &= run->implementation == WC_HPL_ROCHPL;
    return real;
}

double wc_hpl_flops(double n)
{
    return n * n * (2.0 / 3.0 * n + 1.5);
}
