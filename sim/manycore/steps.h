/* Dealing a batch to teams as tasks, and cutting a task into steps: one team block of A times one of B. */
#ifndef WC_SIM_MANYCORE_STEPS_H
#define WC_SIM_MANYCORE_STEPS_H

#include "model/manycore/plan.h"

typedef struct {
    int64_t index; /* in the order of dealing */
    const wc_gemm_shape *shape;
    wc_piece region; /* its matrices, and its part of each */
    int64_t blocks[WC_AXES], step_count;
} wc_task;

typedef struct {
    const wc_batch_plan *plan;
    struct wc_queued_shape *shapes; /* the dynamic scheduler has the costliest first */
    int64_t task_count, counter;
    double step_count;
} wc_task_queue;

/* False when memory runs out. */
bool wc_task_queue_open(const wc_batch_plan *plan, wc_task_queue *queue);
void wc_task_queue_free(wc_task_queue *queue);
wc_task wc_task_at(const wc_task_queue *queue, int64_t index);
/* The task that a team takes after `taken` others. False if none is left for it. */
bool wc_task_claim(wc_task_queue *queue, int team, int64_t taken, wc_task *task);

typedef struct {
    const wc_gemm_shape *shape;
    wc_piece block;           /* the whole team's */
    int64_t share[WC_AXES];   /* one core's, except at the block's far edge */
    bool is_new[WC_MATRICES]; /* the step before had another block of this matrix */
    bool stores_c, ends_task;
    int rounds;
    int slot[WC_MATRICES];           /* which of the buffers that DMA fills */
    struct wc_task_numbers *numbers; /* NULL where the task is only timed */
} wc_step;

/* All but `slot` and `numbers`. */
wc_step wc_task_step(const wc_batch_plan *plan, const wc_task *task, int64_t index);

static inline bool wc_step_fetches(const wc_step *step, wc_matrix matrix)
{
    return step->is_new[matrix] && (matrix != WC_MATRIX_C || step->block.start[WC_AXIS_K] > 0);
}

/* The part of the block at a core's row and column and at one position along k. Extents can be 0. */
wc_piece wc_step_piece(const wc_step *step, int row, int column, int k_position);
/* The position along k of the piece of A or B that a core fetches. A shift starts from a skewed deal. */
int wc_fetched_position(const wc_batch_plan *plan, wc_matrix matrix, int row, int column);
/* The position along k that a core multiplies in a round. */
int wc_round_position(const wc_batch_plan *plan, int row, int column, int round);

static inline bool wc_piece_is_empty(const wc_piece *piece, wc_matrix matrix)
{
    return (matrix != WC_MATRIX_B && !piece->extent[WC_AXIS_M]) ||
           (matrix != WC_MATRIX_A && !piece->extent[WC_AXIS_N]) ||
           (matrix != WC_MATRIX_C && !piece->extent[WC_AXIS_K]);
}

#endif
