/* The discrete-event simulation of a many-core plan. */
#ifndef WC_SIM_MANYCORE_SIMULATE_H
#define WC_SIM_MANYCORE_SIMULATE_H

#include "base/timeline.h"
#include "model/manycore/plan.h"

/* Which tasks carry numbers. Time is the same either way. */
typedef enum { WC_CHECK_OFF, WC_CHECK_SAMPLE, WC_CHECK_ALL } wc_check_mode;

/* Where the cores' time goes. */
typedef enum {
    WC_CORE_MULTIPLIES,
    WC_CORE_PACKS,
    WC_CORE_WAITS_DMA,
    WC_CORE_WAITS_RMA,
    WC_CORE_WAITS_BARRIER,
    WC_CORE_CLAIMS,
    WC_CORE_IDLES, /* the launch, and the wait for the last team */
    WC_CORE_STATES,
} wc_core_state;
extern const char *const wc_core_state_names[WC_CORE_STATES];

typedef struct {
    double cycles;                       /* launch included */
    double state_cycles[WC_CORE_STATES]; /* the mean team's; they add up to `cycles` */
    double tail_cycles;                  /* from the end of the mean team that had work to that of the last */
    double memory_busy_cycles, dma_bytes;
    uint64_t events;
    int64_t checked_matrices;
    bool is_check_cut; /* the matrices were too large, so one of a block and a ragged edge was checked */
    double error;      /* the largest, relative to the largest element of C */
} wc_batch_result;

/* Fails if the plan's blocks do not fit, or if its numbers differ from the reference. `timeline` may be NULL.
 */
wc_status wc_run_batch_plan(const wc_batch_plan *plan, wc_check_mode check, wc_timeline *timeline,
                            wc_batch_result *result, wc_error *err);

#endif
