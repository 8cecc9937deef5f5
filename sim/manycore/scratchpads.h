/* What a team's actions do to the numbers in its cores' scratchpads. A transfer spoils its destination when
 * it starts and delivers when it ends, so a program that lacks a wait computes NaN. */
#ifndef WC_SIM_MANYCORE_SCRATCHPADS_H
#define WC_SIM_MANYCORE_SCRATCHPADS_H

#include "sim/manycore/microkernel.h"
#include "sim/manycore/program.h"

typedef struct wc_scratchpads wc_scratchpads;

/* Holds exactly the buffers that the plan was charged for. NULL when memory runs out. */
wc_scratchpads *wc_scratchpads_new(const wc_batch_plan *plan, wc_kernel_cache *kernels);
void wc_scratchpads_free(wc_scratchpads *pads);

/* Both are for actions whose step has numbers. */
void wc_scratchpads_begin(wc_scratchpads *pads, const wc_action *action);
void wc_scratchpads_complete(wc_scratchpads *pads, const wc_action *action);

#endif
