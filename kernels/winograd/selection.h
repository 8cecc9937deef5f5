/* Which configuration runs when the caller names none. Header-only, so that the model makes the same choice.
 */
#ifndef WC_KERNELS_WINOGRAD_SELECTION_H
#define WC_KERNELS_WINOGRAD_SELECTION_H

#include "kernels/winograd/configs.h"

static inline wc_winograd_config wc_winograd_select(wc_winograd_card card, int element_bytes,
                                                    wc_winograd_extent x)
{
    (void)x;
    for (int i = 0; wc_winograd_config_at(card.wave_size, element_bytes, i); i++)
        if (card.wgmma && wc_winograd_config_at(card.wave_size, element_bytes, i)->wgmma)
            return *wc_winograd_config_at(card.wave_size, element_bytes, i);
    return *wc_winograd_config_at(card.wave_size, element_bytes, 0);
}

#endif
