/* The analytic time of a many-core plan, and the searches that it steers. */
#ifndef WC_MODEL_MANYCORE_ANALYTIC_H
#define WC_MODEL_MANYCORE_ANALYTIC_H

#include "model/manycore/plan.h"

typedef struct {
    double cycles; /* launch included */
    wc_bottleneck bottleneck;
} wc_batch_time;

wc_batch_time wc_plan_time(const wc_batch_plan *plan);

typedef enum { WC_SEARCH_DESCENT, WC_SEARCH_EXHAUSTIVE } wc_search_method;

/* Sets the loop order, blocks and buffers of a started plan, as far as its batch leaves them open. Fails if
 * even the smallest block allowed does not fit. Exhaustive search takes seconds, and is there to judge
 * descent. */
wc_status wc_plan_search(wc_batch_plan *plan, wc_search_method method, wc_error *err);

/* The best plan of each algorithm. One that cannot run has infinite cycles. */
typedef struct {
    wc_batch_plan plans[WC_BATCHED_AUTO];
    wc_batch_time times[WC_BATCHED_AUTO];
    wc_batched_algorithm fastest;
} wc_candidates;

/* Tries the batch's algorithm, or all for `auto`. Fails if none can run. */
wc_status wc_find_candidates(const wc_chip *chip, const wc_batch *batch, wc_candidates *candidates,
                             wc_error *err);
/* The fastest of them, without a search for those that cannot win. */
wc_status wc_find_fastest(const wc_chip *chip, const wc_batch *batch, wc_batch_plan *plan, wc_error *err);

#endif
