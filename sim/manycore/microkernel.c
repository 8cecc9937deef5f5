#include "sim/manycore/microkernel.h"

#include <stdlib.h>
#include <string.h>

/* Past this depth the pipeline is in its steady state, and each further step costs the same. */
enum { TIMED_DEPTH = 32 };
enum { KEPT_KERNELS = 32 };

struct wc_kernel_cache {
    const wc_chip *chip;
    bool splats_b, is_scheduled, failed;
    float cycles[WC_MOST_TILE_ROWS + 1][WC_MOST_TILE_COLUMNS + 1][2][TIMED_DEPTH + 1]; /* 0: not yet known */
    struct {
        wc_microkernel kernel;
        wc_code code;
    } kept[KEPT_KERNELS];
    size_t made_count;
    double registers[];
};

static void add_access(wc_code *code, wc_opcode opcode, wc_matrix matrix, int reg, int row, int column)
{
    wc_code_add(
        code, (wc_instruction){(uint8_t)opcode, (uint8_t)matrix, (uint8_t)reg, (uint8_t)reg, 0, row, column});
}

void wc_microkernel_generate(const wc_pipeline *pipeline, wc_microkernel kernel, int first_register,
                             wc_code *code)
{
    const int rows = kernel.tile.rows, columns = kernel.tile.columns;
    const wc_rings rings = wc_tile_rings(pipeline, kernel.tile);
    const int first_a = first_register + rows * columns, first_b = first_a + rings.a;
    for (int i = 0; kernel.accumulates && i < rows * columns; i++)
        add_access(code, WC_OP_LOAD, WC_MATRIX_C, first_register + i, i % rows, i / rows);
    for (int k = 0; k < kernel.depth; k++) {
        for (int i = 0; i < rows; i++)
            add_access(code, WC_OP_LOAD, WC_MATRIX_A, first_a + (k * rows + i) % rings.a, i, k);
        for (int j = 0; j < columns; j++) {
            const int b = first_b + (k * columns + j) % rings.b;
            add_access(code, kernel.tile.splats_b ? WC_OP_SPLAT : WC_OP_LOAD, WC_MATRIX_B, b, k, j);
            for (int i = 0; i < rows; i++)
                wc_code_add(code, (wc_instruction){.opcode = k || kernel.accumulates ? WC_OP_FMA : WC_OP_MUL,
                                                   .target = (uint8_t)(first_register + j * rows + i),
                                                   .left = (uint8_t)(first_a + (k * rows + i) % rings.a),
                                                   .right = (uint8_t)b});
        }
        for (int i = 0; (k + 1) % WC_STEPS_PER_TRIP == 0 && i < WC_INTEGERS_PER_TRIP; i++)
            wc_code_add(code, (wc_instruction){.opcode = WC_OP_INTEGER});
    }
    for (int i = 0; i < rows * columns; i++)
        add_access(code, WC_OP_STORE, WC_MATRIX_C, first_register + i, i % rows, i / rows);
}

wc_kernel_cache *wc_kernel_cache_new(const wc_batch_plan *plan)
{
    wc_kernel_cache *cache =
        calloc(1, sizeof *cache + WC_MOST_REGISTERS * (size_t)plan->chip->lanes * sizeof(double));
    if (cache) {
        cache->chip = plan->chip;
        cache->splats_b = plan->algorithm != WC_BATCHED_MTSMM;
        cache->is_scheduled = plan->batch->is_scheduled;
    }
    return cache;
}

void wc_kernel_cache_free(wc_kernel_cache *cache)
{
    for (size_t i = 0; cache && i < KEPT_KERNELS; i++)
        wc_code_free(&cache->kept[i].code);
    free(cache);
}

bool wc_kernel_cache_failed(const wc_kernel_cache *cache)
{
    return cache->failed;
}

static const wc_code *code_of(wc_kernel_cache *cache, wc_microkernel kernel)
{
    for (size_t i = 0; i < KEPT_KERNELS; i++) {
        const wc_microkernel *kept = &cache->kept[i].kernel;
        if (kept->tile.rows == kernel.tile.rows && kept->tile.columns == kernel.tile.columns &&
            kept->depth == kernel.depth && kept->accumulates == kernel.accumulates)
            return &cache->kept[i].code;
    }
    const size_t oldest = cache->made_count++ % KEPT_KERNELS;
    const wc_pipeline *pipeline = &cache->chip->facts->pipeline;
    wc_code *code = &cache->kept[oldest].code;
    cache->kept[oldest].kernel = kernel;
    code->count = 0;
    wc_microkernel_generate(pipeline, kernel, 0, code);
    if (cache->is_scheduled)
        wc_pipeline_schedule(pipeline, cache->chip->element_bytes, code);
    cache->failed |= code->failed;
    return code;
}

static double cycles_at(wc_kernel_cache *cache, wc_microkernel kernel, int depth)
{
    float *known = &cache->cycles[kernel.tile.rows][kernel.tile.columns][kernel.accumulates][depth];
    kernel.depth = depth;
    if (*known == 0)
        *known = (float)wc_pipeline_cycles(&cache->chip->facts->pipeline, cache->chip->element_bytes,
                                           code_of(cache, kernel));
    return *known;
}

static double kernel_cycles(wc_kernel_cache *cache, wc_microkernel kernel)
{
    if (kernel.depth <= TIMED_DEPTH)
        return cycles_at(cache, kernel, kernel.depth);
    const double whole = cycles_at(cache, kernel, TIMED_DEPTH),
                 half = cycles_at(cache, kernel, TIMED_DEPTH / 2);
    return whole + 2 * (whole - half) * (kernel.depth - TIMED_DEPTH) / TIMED_DEPTH;
}

double wc_product_cycles(wc_kernel_cache *cache, wc_block_product product)
{
    const wc_tiling tiling =
        wc_choose_tiling(cache->chip, cache->splats_b, product.vectors, product.columns, product.depth);
    const wc_split rows = tiling.rows, columns = tiling.columns;
    double cycles = 0;
    for (int taller = 0; taller <= (rows.larger > 0); taller++)
        for (int wider = 0; wider <= (columns.larger > 0); wider++) {
            const wc_tile tile = {(int)rows.size + taller, (int)columns.size + wider, cache->splats_b};
            cycles += (double)(taller ? rows.larger : rows.count - rows.larger) *
                      (double)(wider ? columns.larger : columns.count - columns.larger) *
                      kernel_cycles(cache, (wc_microkernel){tile, (int)product.depth, product.accumulates});
        }
    return cycles;
}

static void execute(const wc_code *code, size_t lanes, double *registers,
                    const wc_block_view views[WC_MATRICES])
{
    for (const wc_instruction *at = code->items; at < code->items + code->count; at++) {
        double *target = registers + at->target * lanes;
        const double *left = registers + at->left * lanes, *right = registers + at->right * lanes;
        const wc_block_view *view = &views[at->matrix];
        if (at->opcode == WC_OP_FMA) {
            for (size_t lane = 0; lane < lanes; lane++)
                target[lane] += left[lane] * right[lane];
            continue;
        }
        double *memory = view->origin + at->row * view->row_step + at->column * view->column_step;
        if (at->opcode == WC_OP_LOAD)
            memcpy(target, memory, lanes * sizeof *target);
        else if (at->opcode == WC_OP_STORE)
            memcpy(memory, left, lanes * sizeof *target);
        else if (at->opcode != WC_OP_INTEGER)
            for (size_t lane = 0; lane < lanes; lane++)
                target[lane] = at->opcode == WC_OP_SPLAT ? *memory : left[lane] * right[lane];
    }
}

void wc_product_run(wc_kernel_cache *cache, wc_block_product product, const wc_block_view views[WC_MATRICES])
{
    const wc_tiling tiling =
        wc_choose_tiling(cache->chip, cache->splats_b, product.vectors, product.columns, product.depth);
    wc_microkernel kernel = {{.splats_b = cache->splats_b}, (int)product.depth, product.accumulates};
    for (int64_t j = 0, column = 0; j < tiling.columns.count; j++, column += kernel.tile.columns) {
        kernel.tile.columns = (int)tiling.columns.size + (j < tiling.columns.larger);
        for (int64_t i = 0, row = 0; i < tiling.rows.count; i++, row += kernel.tile.rows) {
            kernel.tile.rows = (int)tiling.rows.size + (i < tiling.rows.larger);
            wc_block_view moved[] = {views[WC_MATRIX_A], views[WC_MATRIX_B], views[WC_MATRIX_C]};
            moved[WC_MATRIX_A].origin += row * moved[WC_MATRIX_A].row_step;
            moved[WC_MATRIX_B].origin += column * moved[WC_MATRIX_B].column_step;
            moved[WC_MATRIX_C].origin +=
                row * moved[WC_MATRIX_C].row_step + column * moved[WC_MATRIX_C].column_step;
            execute(code_of(cache, kernel), (size_t)cache->chip->lanes, cache->registers, moved);
        }
    }
}
