/* A batch of GEMMs, and the plan by which teams of cores run it. The analytic model and the simulator both
 * take their blocks, buffers and transfers from here. */
#ifndef WC_MODEL_MANYCORE_PLAN_H
#define WC_MODEL_MANYCORE_PLAN_H

#include "model/manycore/chip.h"

enum { WC_AXIS_M, WC_AXIS_N, WC_AXIS_K, WC_AXES };
typedef enum { WC_MATRIX_A, WC_MATRIX_B, WC_MATRIX_C, WC_MATRICES } wc_matrix;

typedef enum {
    WC_BATCHED_CPE,
    WC_BATCHED_CLUSTER,
    WC_BATCHED_FOUR_CLUSTERS,
    WC_BATCHED_CORE_GROUP,
    WC_BATCHED_MTSMM,
    WC_BATCHED_PER_MATRIX,
    WC_BATCHED_AUTO,
} wc_batched_algorithm;
enum { WC_ARRAY_ALGORITHMS = WC_BATCHED_CORE_GROUP + 1 }; /* those of a chip with RMA */

/* Which matrix's block stays in the scratchpads through the innermost loop. */
typedef enum { WC_KEEP_A, WC_KEEP_B, WC_KEEP_C, WC_KEEP_AUTO } wc_loop_order;
extern const int wc_loop_axes[WC_KEEP_AUTO][WC_AXES]; /* from the innermost loop out */
typedef enum { WC_LAYOUT_STRIDED, WC_LAYOUT_INTERLEAVED, WC_LAYOUT_AUTO } wc_batch_layout;

/* In the order of their enumerations, ending with NULL. */
extern const char *const wc_batched_algorithm_names[], *const wc_loop_order_names[];

typedef struct {
    int64_t size[WC_AXES], count;
} wc_gemm_shape;

/* Column-major C = op(A) op(B) for each shape, and what the user has decided about the plan. */
typedef struct {
    const wc_gemm_shape *shapes;
    size_t shape_count;
    bool trans_a, trans_b;
    bool prefetches, is_scheduled, is_on_chip, is_dynamic;
    wc_batched_algorithm algorithm;
    wc_loop_order order;
    wc_batch_layout layout;
    int64_t block[WC_AXES]; /* 0: searched */
} wc_batch;

/* Data in memory, every technique on, and every choice left to the search. */
wc_batch wc_batch_of(const wc_gemm_shape *shapes, size_t shape_count);
double wc_shape_flops(const wc_gemm_shape *shape);
double wc_batch_flops(const wc_batch *batch);

typedef struct {
    const wc_chip *chip;
    const wc_batch *batch;
    wc_batched_algorithm algorithm;
    int side, teams;       /* a team is a square of cores */
    int group;             /* matrices that share a vector's lanes: 1 except in mtSmm */
    int vector_rows;       /* rows of one matrix in a vector */
    bool broadcasts;       /* else pieces are shifted from core to core */
    bool is_interleaved;   /* the data arrives in mtSmm's layout */
    bool packs_in_advance; /* data on the chip is already as the kernel wants it */
    int slices;            /* tasks that one matrix is cut into, where there are too few to fill the chip */

    /* The search sets these. */
    wc_loop_order order;
    int64_t block[WC_AXES]; /* one core's; the team's is `side` times as long on each axis */
    int64_t bundle;         /* groups in one task; over 1 only where a whole matrix is one block */
    int c_buffers;
} wc_batch_plan;

bool wc_chip_has_algorithm(const wc_chip *chip, wc_batched_algorithm algorithm);

/* All but the searched members. Fails if the chip cannot run the algorithm. */
wc_status wc_batch_plan_start(const wc_chip *chip, const wc_batch *batch, wc_batched_algorithm algorithm,
                              wc_batch_plan *plan, wc_error *err);

/* The buffers that DMA fills with a matrix, and those that RMA fills with each of A and B. */
int wc_plan_fetch_buffers(const wc_batch_plan *plan, wc_matrix matrix);
int wc_plan_receive_buffers(const wc_batch_plan *plan);

/* The blocks in one core's scratchpads. */
typedef struct {
    int64_t elements[WC_MATRICES], staging_elements; /* of one buffer */
    double bytes, scalar_bytes;
} wc_buffers;

wc_buffers wc_plan_buffers(const wc_batch_plan *plan);
bool wc_plan_fits(const wc_batch_plan *plan);
/* Says what the blocks need and what the scratchpad has. */
wc_status wc_plan_check_fit(const wc_batch_plan *plan, wc_error *err);

/* How one shape is dealt out: `count` tasks, each up to `matrices` matrices by up to `size` of C. */
typedef struct {
    int64_t count, matrices, slices, size[WC_AXES];
    int sliced_axis;
} wc_shape_tasks;
wc_shape_tasks wc_plan_tasks(const wc_batch_plan *plan, const wc_gemm_shape *shape);
/* The static scheduler gives each team an equal run of tasks, in the batch's order. */
int64_t wc_static_first_task(const wc_batch_plan *plan, int64_t task_count, int64_t team);

/* Each core's part of a team's block of this extent. An edge block is dealt out afresh, so all cores work. */
int64_t wc_plan_share(const wc_batch_plan *plan, int axis, int64_t extent);
/* The rounds of multiplying and passing on that one team block of this depth takes. */
int wc_plan_rounds(const wc_batch_plan *plan, int64_t depth);

/* The axes along a matrix's columns (0) and across them (1), as it is stored. */
int wc_stored_axis(const wc_batch *batch, wc_matrix matrix, int which);

/* What one core holds of `matrices` matrices. Only the two axes of the matrix in question are read. */
typedef struct {
    int64_t start[WC_AXES], extent[WC_AXES];
    int64_t first_matrix, matrices;
} wc_piece;

wc_runs wc_piece_runs(const wc_batch_plan *plan, const wc_gemm_shape *shape, wc_matrix matrix,
                      const wc_piece *piece);
wc_packing wc_piece_packing(const wc_batch_plan *plan, wc_matrix matrix, const wc_piece *piece);
/* Its size as the micro-kernel reads it, padding included. */
double wc_piece_bytes(const wc_batch_plan *plan, wc_matrix matrix, const wc_piece *piece);
/* Of the slowest core, given the first core's piece and the rows of the team's block. */
double wc_team_pack_cycles(const wc_batch_plan *plan, wc_matrix matrix, wc_piece first, int64_t team_rows);

#endif
