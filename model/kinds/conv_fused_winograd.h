/* Our own Winograd kernel as a lowering of conv. */
#ifndef WC_MODEL_KINDS_CONV_FUSED_WINOGRAD_H
#define WC_MODEL_KINDS_CONV_FUSED_WINOGRAD_H

#include "kernels/winograd/configs.h"
#include "model/kinds/conv.h"

static inline wc_winograd_card wc_winograd_card_from(const wc_hardware *hardware)
{
    return (wc_winograd_card){(int)hardware->cu.wave_size, (int)hardware->compute_units,
                              (int)(hardware->lds.size_kb * WC_KIB - hardware->lds.reserved_bytes),
                              hardware->arch && strcmp(hardware->arch, "sm_90") == 0};
}

#endif
