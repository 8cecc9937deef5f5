/* Register blocking, and a closed form for what sim/manycore/pipeline.c finds instruction by instruction. */
#include <math.h>

#include "model/manycore/chip.h"

wc_rings wc_tile_rings(const wc_pipeline *pipeline, wc_tile tile)
{
    const int spare = (int)pipeline->registers - tile.rows * tile.columns;
    /* Whole steps ahead while they fit; a narrow tile needs several to cover a load's latency. */
    const int steps = spare / (tile.rows + tile.columns);
    const int a = tile.rows * (steps > 2 ? steps : 2);
    return (wc_rings){a, spare - a};
}

int wc_splat_slots(const wc_pipeline *pipeline, int element_bytes)
{
    const int slots = (int)pipeline->splat_bytes_per_cycle / element_bytes;
    return slots > 1 ? slots : 1;
}

/* The cycles in which the slots can issue this mix. */
static double issue_cycles(const wc_pipeline *pipeline, double fmas, double loads, double splat_cycles,
                           double others)
{
    const double load_slots = fmin(pipeline->load_slots, pipeline->memory_slots);
    return fmax(fmax(fmas / pipeline->fma_slots, fmax(loads / load_slots, splat_cycles)),
                fmax(others / pipeline->other_slots, (fmas + others) / pipeline->issue_slots));
}

wc_kernel_cost wc_tile_cost(const wc_pipeline *pipeline, int element_bytes, wc_tile tile, bool is_scheduled)
{
    const double rows = tile.rows, columns = tile.columns, fmas = rows * columns;
    const double integers = (double)WC_INTEGERS_PER_TRIP / WC_STEPS_PER_TRIP;
    const double loads = rows + (tile.splats_b ? 0 : columns), others = rows + columns + integers;
    const double splats = tile.splats_b ? columns / wc_splat_slots(pipeline, element_bytes) : 0;
    const double store_slots =
        fmin(pipeline->store_slots, fmin(pipeline->memory_slots, pipeline->other_slots));
    const double load_slots = fmin(pipeline->load_slots, fmin(pipeline->memory_slots, pipeline->other_slots));
    const double column_cycles = ceil(rows / pipeline->fma_slots);

    if (!is_scheduled) {
        /* Each column waits for its element of B, whose load shares a cycle with the FMA before it. */
        const double shared = pipeline->issue_slots > 1;
        const double step = floor((rows + integers) / load_slots) +
                            (integers - floor(integers)) * (load_slots == 1) +
                            columns * (pipeline->load_cycles + column_cycles - shared);
        return (wc_kernel_cost){pipeline->fma_cycles + fmas / store_slots, fmax(step, pipeline->fma_cycles),
                                fmas / load_slots};
    }
    const wc_rings rings = wc_tile_rings(pipeline, tile);
    const double b_wait = columns * (pipeline->load_cycles + column_cycles - 1) / rings.b;
    const double a_wait =
        rows * (pipeline->load_cycles + (columns - 1) * rows / pipeline->fma_slots) / rings.a;
    const double issue = issue_cycles(pipeline, fmas, loads, splats, others);
    const double step = fmax(fmax(issue, pipeline->fma_cycles), fmax(a_wait, b_wait));
    /* The last step's results are stored as they arrive, and the first step's C is loaded as it is needed. */
    const double drain = pipeline->fma_cycles + fmax(fmas / store_slots, fmas / pipeline->fma_slots) - step;
    const double first = issue_cycles(pipeline, fmas, loads + fmas, splats, others + fmas);
    return (wc_kernel_cost){pipeline->load_cycles + rows / load_slots + drain, step, fmax(0, first - step)};
}

static wc_split split_evenly(int64_t extent, int most)
{
    const int64_t count = wc_divide_up(extent, most);
    return (wc_split){count, extent / count, extent % count};
}

wc_kernel_cost wc_tiling_cost(const wc_chip *chip, const wc_tiling *tiling, bool splats_b, bool is_scheduled)
{
    const wc_split rows = tiling->rows, columns = tiling->columns;
    wc_kernel_cost sum = {0};
    for (int taller = 0; taller <= (rows.larger > 0); taller++)
        for (int wider = 0; wider <= (columns.larger > 0); wider++) {
            const double count = (double)(taller ? rows.larger : rows.count - rows.larger) *
                                 (double)(wider ? columns.larger : columns.count - columns.larger);
            const wc_kernel_cost *cost =
                &chip->tile_costs[splats_b][is_scheduled][rows.size + taller][columns.size + wider];
            sum.fixed += count * cost->fixed;
            sum.step += count * cost->step;
            sum.reload += count * cost->reload;
        }
    return sum;
}

wc_tiling wc_choose_tiling(const wc_chip *chip, bool splats_b, int64_t vectors, int64_t columns,
                           int64_t depth)
{
    wc_tiling best = {{1, 1, 0}, {1, 1, 0}};
    double best_cycles = INFINITY;
    for (int rows = 1; rows <= WC_MOST_TILE_ROWS && rows <= vectors && chip->most_columns[rows]; rows++) {
        const wc_tiling tiling = {split_evenly(vectors, rows),
                                  split_evenly(columns, chip->most_columns[rows])};
        const wc_kernel_cost cost = wc_tiling_cost(chip, &tiling, splats_b, true);
        const double cycles = cost.fixed + cost.reload + (double)depth * cost.step;
        if (cycles < best_cycles) {
            best_cycles = cycles;
            best = tiling;
        }
    }
    return best;
}
