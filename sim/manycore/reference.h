/* Main memory for one task: random A and B as the batch stores them, and the check of its C. */
#ifndef WC_SIM_MANYCORE_REFERENCE_H
#define WC_SIM_MANYCORE_REFERENCE_H

#include "sim/manycore/steps.h"

typedef struct wc_task_numbers {
    const wc_batch_plan *plan;
    wc_task task;
    double *stored[WC_MATRICES]; /* from the task's first matrix on */
    double storage[];            /* so that free() frees it all */
} wc_task_numbers;

/* C starts as NaN, so an element that is never written fails the check. NULL when memory runs out. */
wc_task_numbers *wc_task_numbers_new(const wc_batch_plan *plan, const wc_task *task);

/* The largest difference between the task's part of C and a plain GEMM, over the largest element of the
 * latter. Infinite if C holds a NaN. */
double wc_task_numbers_error(const wc_task_numbers *numbers);

#endif
