/* The generated outer-product micro-kernel: its instructions, their time, and their effect on numbers. */
#ifndef WC_SIM_MANYCORE_MICROKERNEL_H
#define WC_SIM_MANYCORE_MICROKERNEL_H

#include "sim/manycore/pipeline.h"

typedef struct {
    wc_tile tile;
    int depth;
    bool accumulates; /* adds to the C in the scratchpad; else replaces it */
} wc_microkernel;

/* Appends the instructions that a core executes, loop unrolled, in source order. They use the pipeline's
 * number of registers, from `first_register` on. */
void wc_microkernel_generate(const wc_pipeline *pipeline, wc_microkernel kernel, int first_register,
                             wc_code *code);

/* Where a block lies in a scratchpad: `row` and `column` of an instruction are scaled by these steps. */
typedef struct {
    double *origin;
    int64_t row_step, column_step;
} wc_block_view;

/* One core's product of a block of A and a block of B. */
typedef struct {
    int64_t vectors, columns, depth;
    bool accumulates;
} wc_block_product;

/* The kernels of one plan, generated and scheduled when first needed. */
typedef struct wc_kernel_cache wc_kernel_cache;
wc_kernel_cache *wc_kernel_cache_new(const wc_batch_plan *plan);
void wc_kernel_cache_free(wc_kernel_cache *cache);
bool wc_kernel_cache_failed(const wc_kernel_cache *cache);

double wc_product_cycles(wc_kernel_cache *cache, wc_block_product product);
/* Executes the same instructions that are timed. */
void wc_product_run(wc_kernel_cache *cache, wc_block_product product, const wc_block_view views[WC_MATRICES]);

#endif
