/* Random batches, simulated with every algorithm: what the selector learns from and the model is judged on.
 */
#ifndef WC_SIM_MANYCORE_SAMPLES_H
#define WC_SIM_MANYCORE_SAMPLES_H

#include "model/manycore/selector.h"

typedef struct {
    wc_dtype dtype;
    wc_gemm_shape shape;
    bool trans_a, trans_b;
} wc_drawn_batch;

/* f32 or f64, any transposes, and sizes spread evenly over the logarithms of the selector's range. */
wc_drawn_batch wc_draw_batch(uint64_t seed);
/* It points into `drawn`. */
wc_batch wc_drawn_as_batch(const wc_drawn_batch *drawn);

typedef struct {
    wc_drawn_batch drawn;
    double analytic_cycles[WC_BATCHED_AUTO], simulated_cycles[WC_BATCHED_AUTO]; /* infinite: cannot run */
    wc_batched_algorithm fastest, analytic_fastest;
    bool has_features;
    double features[WC_SELECTOR_FEATURES];
    wc_status status;
} wc_batch_sample;

/* The samples of the seeds from `first_seed` on. The caller frees them. */
wc_status wc_sample_batches(const wc_device *device, uint64_t first_seed, size_t count,
                            wc_batch_sample **samples, wc_error *err);

#endif
