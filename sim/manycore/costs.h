/* How long one action takes a team. Its cores run in step, so the slowest of them sets the time. */
#ifndef WC_SIM_MANYCORE_COSTS_H
#define WC_SIM_MANYCORE_COSTS_H

#include "sim/manycore/microkernel.h"
#include "sim/manycore/program.h"

typedef struct {
    double start_cycles;
    double core_cycles;   /* of the core with the most bytes */
    double memory_cycles; /* of all cores' requests, with the memory to themselves */
    double bytes;
} wc_dma_cost;

wc_dma_cost wc_action_dma_cost(const wc_batch_plan *plan, const wc_action *action);
/* Of any action but a DMA or a wait. */
double wc_action_cycles(const wc_batch_plan *plan, wc_kernel_cache *kernels, const wc_action *action);

#endif
