/* What the steps of a task cost. A matrix has whole blocks (sort 0) and perhaps an edge (sort 1) on each
 * axis. */
#ifndef WC_MODEL_MANYCORE_STEP_COSTS_H
#define WC_MODEL_MANYCORE_STEP_COSTS_H

#include "model/manycore/plan.h"

typedef struct {
    int64_t extent[2], share[2]; /* the team's and one core's, by sort */
    int64_t count;               /* of both sorts */
    int sorts;
} wc_axis_blocks;

/* A DMA takes its start-up, and then the longer of its core's time and its turn at the memory. */
typedef struct {
    double start, core, memory;
} wc_transfer_cost;

enum { WC_PUT_C = WC_MATRICES, WC_TRANSFERS }; /* after the gets of A, B and C */

/* Indexed by sorts: A by m and k, B by k and n, C by m and n, and a step by m, n and k. */
typedef struct {
    wc_axis_blocks axes[WC_AXES];
    wc_transfer_cost transfers[WC_TRANSFERS][2][2];
    double pack[WC_MATRICES][2][2];
    double kernel[2][2][2], reload[2][2]; /* reload: what the kernel saves where it starts a new C */
    double rma[2][2][2];                  /* barriers, and the RMA that the kernel does not hide */
    double first_broadcast[2][2][2];      /* more, where the step before has written C */
} wc_step_costs;

void wc_find_step_costs(const wc_batch_plan *plan, const wc_gemm_shape *shape, const wc_shape_tasks *tasks,
                        wc_step_costs *costs);

#endif
