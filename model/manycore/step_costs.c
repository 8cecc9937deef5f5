#include "model/manycore/step_costs.h"

#include <string.h>

static wc_axis_blocks cut_axis(const wc_batch_plan *plan, int axis, int64_t size)
{
    const int64_t whole = wc_least(size, plan->block[axis] * plan->side);
    wc_axis_blocks blocks = {.extent = {whole, size % whole}, .count = wc_divide_up(size, whole)};
    blocks.sorts = blocks.extent[1] ? 2 : 1;
    for (int sort = 0; sort < blocks.sorts; sort++)
        blocks.share[sort] = wc_plan_share(plan, axis, blocks.extent[sort]);
    return blocks;
}

/* `runs` are the first core's. The team has `extent` along the runs, in pieces of `share`, and `across` times
 * as much the other way. */
static wc_transfer_cost cost_transfer(const wc_chip *chip, wc_runs runs, int64_t extent, int64_t share,
                                      double across, bool is_write)
{
    const int64_t whole_pieces = extent / share, rest = extent % share;
    wc_transfer_cost cost = {is_write ? chip->write_start_cycles : chip->read_start_cycles,
                             wc_dma_core_cycles(chip, runs.count * (double)runs.run_bytes, is_write),
                             (double)whole_pieces * wc_dma_memory_cycles(chip, runs, is_write)};
    if (rest) {
        runs.run_bytes = runs.run_bytes / share * rest;
        cost.memory += wc_dma_memory_cycles(chip, runs, is_write);
    }
    cost.memory *= across;
    return cost;
}

static void cost_matrix(const wc_batch_plan *plan, const wc_gemm_shape *shape, wc_piece piece,
                        wc_matrix matrix, wc_step_costs *costs)
{
    const int rows = matrix == WC_MATRIX_B ? WC_AXIS_K : WC_AXIS_M,
              columns = matrix == WC_MATRIX_A ? WC_AXIS_K : WC_AXIS_N;
    const int inner = wc_stored_axis(plan->batch, matrix, 0), outer = wc_stored_axis(plan->batch, matrix, 1);
    const wc_axis_blocks *axes = costs->axes;
    for (int i = 0; i < axes[rows].sorts; i++)
        for (int j = 0; j < axes[columns].sorts; j++) {
            int64_t extent[WC_AXES] = {0};
            extent[rows] = axes[rows].extent[i];
            extent[columns] = axes[columns].extent[j];
            piece.extent[rows] = axes[rows].share[i];
            piece.extent[columns] = axes[columns].share[j];
            costs->pack[matrix][i][j] = wc_team_pack_cycles(plan, matrix, piece, extent[WC_AXIS_M]);
            if (plan->batch->is_on_chip)
                continue;
            /* A piece starts at any multiple of the distance to its neighbours. Lines are a power of two
             * long, so only the lowest bit of those distances matters. */
            wc_runs runs = wc_piece_runs(plan, shape, matrix, &piece);
            const int64_t bytes = plan->chip->element_bytes * (plan->is_interleaved ? plan->group : 1);
            if (extent[inner] > piece.extent[inner] || piece.extent[inner] == shape->size[inner])
                runs.pitch_bytes |= runs.run_bytes;
            if (axes[inner].count > 1)
                runs.pitch_bytes |= axes[inner].extent[0] * bytes;
            const double across = (double)extent[outer] / (double)piece.extent[outer];
            costs->transfers[matrix][i][j] =
                cost_transfer(plan->chip, runs, extent[inner], piece.extent[inner], across, false);
            if (matrix == WC_MATRIX_C)
                costs->transfers[WC_PUT_C][i][j] =
                    cost_transfer(plan->chip, runs, extent[inner], piece.extent[inner], across, true);
        }
}

static void cost_rounds(const wc_batch_plan *plan, wc_piece piece, int i, int j, wc_step_costs *costs)
{
    const wc_chip *chip = plan->chip;
    const wc_axis_blocks *k = &costs->axes[WC_AXIS_K];
    const bool splats = plan->algorithm != WC_BATCHED_MTSMM;
    const double groups = (double)wc_divide_up(piece.matrices, plan->group);
    piece.extent[WC_AXIS_M] = costs->axes[WC_AXIS_M].share[i];
    piece.extent[WC_AXIS_N] = costs->axes[WC_AXIS_N].share[j];
    const wc_tiling tiling =
        wc_choose_tiling(chip, splats, wc_divide_up(piece.extent[WC_AXIS_M], plan->vector_rows),
                         piece.extent[WC_AXIS_N], k->share[0]);
    const wc_kernel_cost cost = wc_tiling_cost(chip, &tiling, splats, plan->batch->is_scheduled);
    costs->reload[i][j] = groups * cost.reload;
    for (int p = 0; p < k->sorts; p++) {
        /* The last broadcast may be shorter; in a shift, some core always has a whole piece. */
        const double rounds = wc_plan_rounds(plan, k->extent[p]);
        const double depth = plan->broadcasts ? (double)k->extent[p] / rounds : (double)k->share[p];
        const double round = groups * (cost.fixed + cost.reload + depth * cost.step);
        costs->kernel[i][j][p] = rounds * round;
        if (plan->side == 1)
            continue;
        piece.extent[WC_AXIS_K] = k->share[p];
        const double scale = depth / (double)k->share[p];
        const double rma = wc_rma_cycles(chip, plan->side, plan->broadcasts,
                                         scale * wc_piece_bytes(plan, WC_MATRIX_A, &piece),
                                         scale * wc_piece_bytes(plan, WC_MATRIX_B, &piece));
        const double exposed = plan->batch->prefetches ? wc_longer(0, rma - round) : rma;
        costs->rma[i][j][p] =
            (rounds - !plan->broadcasts) * exposed + rounds * wc_barrier_cycles(chip, plan->side);
        costs->first_broadcast[i][j][p] = plan->broadcasts ? rma - exposed : 0;
    }
}

void wc_find_step_costs(const wc_batch_plan *plan, const wc_gemm_shape *shape, const wc_shape_tasks *tasks,
                        wc_step_costs *costs)
{
    memset(costs, 0, sizeof *costs);
    for (int axis = 0; axis < WC_AXES; axis++)
        costs->axes[axis] = cut_axis(plan, axis, tasks->size[axis]);
    const wc_piece piece = {.matrices = tasks->matrices};
    for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
        cost_matrix(plan, shape, piece, matrix, costs);
    for (int i = 0; i < costs->axes[WC_AXIS_M].sorts; i++)
        for (int j = 0; j < costs->axes[WC_AXIS_N].sorts; j++)
            cost_rounds(plan, piece, i, j, costs);
}
