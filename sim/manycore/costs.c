#include "sim/manycore/costs.h"

wc_dma_cost wc_action_dma_cost(const wc_batch_plan *plan, const wc_action *action)
{
    const wc_chip *chip = plan->chip;
    const bool is_write = action->kind == WC_DO_PUT;
    wc_dma_cost cost = {.start_cycles = is_write ? chip->write_start_cycles : chip->read_start_cycles};
    for (int row = 0; row < plan->side; row++)
        for (int column = 0; column < plan->side; column++) {
            const int position = wc_fetched_position(plan, action->matrix, row, column);
            const wc_piece piece = wc_step_piece(action->step, row, column, position);
            if (wc_piece_is_empty(&piece, action->matrix))
                continue;
            const wc_runs runs = wc_piece_runs(plan, action->step->shape, action->matrix, &piece);
            const double bytes = runs.count * (double)runs.run_bytes;
            cost.core_cycles = wc_longer(cost.core_cycles, wc_dma_core_cycles(chip, bytes, is_write));
            cost.memory_cycles += wc_dma_memory_cycles(chip, runs, is_write);
            cost.bytes += bytes;
        }
    return cost;
}

double wc_action_cycles(const wc_batch_plan *plan, wc_kernel_cache *kernels, const wc_action *action)
{
    if (action->kind == WC_DO_CLAIM)
        return plan->chip->read_start_cycles;
    if (action->kind == WC_DO_BARRIER)
        return wc_barrier_cycles(plan->chip, plan->side);
    if (action->kind == WC_DO_PACK || action->kind == WC_DO_UNPACK)
        return wc_team_pack_cycles(plan, action->matrix, wc_step_piece(action->step, 0, 0, 0),
                                   action->step->block.extent[WC_AXIS_M]);
    /* In a shift, some core has the first piece along k in every round. */
    const wc_piece piece = wc_step_piece(action->step, 0, 0, plan->broadcasts ? action->round : 0);
    if (action->kind == WC_DO_SEND)
        return wc_rma_cycles(plan->chip, plan->side, plan->broadcasts,
                             wc_piece_bytes(plan, WC_MATRIX_A, &piece),
                             wc_piece_bytes(plan, WC_MATRIX_B, &piece));
    const wc_block_product product = {wc_divide_up(piece.extent[WC_AXIS_M], plan->vector_rows),
                                      piece.extent[WC_AXIS_N], piece.extent[WC_AXIS_K],
                                      action->round > 0 || action->step->block.start[WC_AXIS_K] > 0};
    return (double)wc_divide_up(piece.matrices, plan->group) * wc_product_cycles(kernels, product);
}
