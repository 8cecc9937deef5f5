/* Which configuration runs when the caller names none. Header-only, so that the model makes the same choice.
 */
#ifndef WC_KERNELS_WINOGRAD_SELECTION_H
#define WC_KERNELS_WINOGRAD_SELECTION_H

#include "kernels/winograd/configs.h"

static inline wc_winograd_config wc_winograd_select(int wave_size, int element_bytes, wc_winograd_extent x,
                                                    int compute_units)
{
    (void)x;
    (void)compute_units;
    return *wc_winograd_config_at(wave_size, element_bytes, 0);
}

#endif
