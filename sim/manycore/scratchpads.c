#include "sim/manycore/scratchpads.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "sim/manycore/reference.h"

enum { MOST_BUFFERS = 4 }; /* two that DMA fills, then two that RMA fills */

struct wc_scratchpads {
    const wc_batch_plan *plan;
    wc_kernel_cache *kernels;
    wc_buffers sizes;
    double *staging;
    /* Allocated one by one, so that a sanitizer sees any overrun. */
    double *buffers[][WC_MATRICES][MOST_BUFFERS];
};

static void spoil(double *buffer, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        buffer[i] = NAN;
}

wc_scratchpads *wc_scratchpads_new(const wc_batch_plan *plan, wc_kernel_cache *kernels)
{
    const size_t cores = (size_t)plan->side * (size_t)plan->side;
    wc_scratchpads *pads = calloc(1, sizeof *pads + cores * sizeof pads->buffers[0]);
    if (!pads)
        return NULL;
    pads->plan = plan;
    pads->kernels = kernels;
    pads->sizes = wc_plan_buffers(plan);
    pads->staging = malloc((size_t)(pads->sizes.staging_elements + 1) * sizeof(double));
    bool is_whole = pads->staging;
    for (size_t core = 0; core < cores; core++)
        for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
            for (int i = 0; i < MOST_BUFFERS; i++) {
                if (i < 2 ? i >= wc_plan_fetch_buffers(plan, matrix)
                          : matrix == WC_MATRIX_C || i - 2 >= wc_plan_receive_buffers(plan))
                    continue;
                pads->buffers[core][matrix][i] = calloc((size_t)pads->sizes.elements[matrix], sizeof(double));
                is_whole = is_whole && pads->buffers[core][matrix][i];
            }
    if (is_whole)
        return pads;
    wc_scratchpads_free(pads);
    return NULL;
}

void wc_scratchpads_free(wc_scratchpads *pads)
{
    if (!pads)
        return;
    for (int core = 0; core < pads->plan->side * pads->plan->side; core++)
        for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
            for (int i = 0; i < MOST_BUFFERS; i++)
                free(pads->buffers[core][matrix][i]);
    free(pads->staging);
    free(pads);
}

static double *buffer_of(const wc_scratchpads *pads, const wc_step *step, int row, int column,
                         wc_matrix matrix, int received)
{
    const int index = received == WC_OWN_BUFFER || matrix == WC_MATRIX_C ? step->slot[matrix] : 2 + received;
    return pads->buffers[row * pads->plan->side + column][matrix][index];
}

/* DMA: the piece lies densely in the scratchpad, in the order that it has in memory. */
static void transfer(const wc_batch_plan *plan, const wc_step *step, wc_matrix matrix, const wc_piece *piece,
                     double *buffer, bool is_write)
{
    const int inner = wc_stored_axis(plan->batch, matrix, 0), outer = wc_stored_axis(plan->batch, matrix, 1);
    const int64_t width = plan->is_interleaved ? plan->group : 1, run = piece->extent[inner] * width;
    const int64_t *size = step->shape->size;
    for (int64_t copy = 0; copy < wc_divide_up(piece->matrices, width); copy++)
        for (int64_t o = 0; o < piece->extent[outer]; o++, buffer += run) {
            double *memory =
                step->numbers->stored[matrix] +
                ((copy * size[outer] + piece->start[outer] + o) * size[inner] + piece->start[inner]) * width;
            memcpy(is_write ? memory : buffer, is_write ? buffer : memory, (size_t)run * sizeof *buffer);
        }
}

/* Spreads columns in place to whole vectors, last first so that none is overwritten; or closes them up again.
 */
static void pad(double *buffer, int64_t rows, int64_t pitch, int64_t columns, bool is_undone)
{
    for (int64_t j = 0; is_undone && j < columns; j++)
        memmove(buffer + j * rows, buffer + j * pitch, (size_t)rows * sizeof *buffer);
    for (int64_t j = columns - 1; !is_undone && j >= 0; j--) {
        memmove(buffer + j * pitch, buffer + j * rows, (size_t)rows * sizeof *buffer);
        memset(buffer + j * pitch + rows, 0, (size_t)(pitch - rows) * sizeof *buffer);
    }
}

/* Turns `count` runs of `length` into `length` runs of `pitch`, with zeros past `count`; or back. */
static void transpose(const double *from, double *to, int64_t count, int64_t length, int64_t pitch,
                      bool is_undone)
{
    for (int64_t i = 0; i < (is_undone ? count : pitch); i++)
        for (int64_t j = 0; j < length; j++)
            if (is_undone)
                to[i * length + j] = from[j * pitch + i];
            else
                to[j * pitch + i] = i < count ? from[i * length + j] : 0;
}

static void pack(wc_scratchpads *pads, wc_matrix matrix, const wc_piece *piece, double *buffer,
                 bool is_undone)
{
    const wc_batch_plan *plan = pads->plan;
    const int64_t inner = piece->extent[wc_stored_axis(plan->batch, matrix, 0)];
    const int64_t outer = piece->extent[wc_stored_axis(plan->batch, matrix, 1)];
    const int64_t pitch = wc_round_up(piece->extent[WC_AXIS_M], plan->vector_rows);
    const wc_packing packing = wc_piece_packing(plan, matrix, piece);
    if (packing == WC_PACK_PAD)
        pad(buffer, inner, pitch, outer * piece->matrices, is_undone);
    if (packing == WC_PACK_NONE || packing == WC_PACK_PAD)
        return;
    const int64_t dense = inner * outer * plan->group,
                  packed = packing == WC_PACK_TRANSPOSE ? inner * pitch : dense;
    const int64_t groups = wc_divide_up(piece->matrices, plan->group);
    for (int64_t g = 0; g < groups; g++)
        if (packing == WC_PACK_TRANSPOSE)
            transpose(buffer + g * dense, pads->staging + g * packed, outer, inner, pitch, false);
        else
            transpose(buffer + g * dense, pads->staging + g * packed,
                      wc_least(plan->group, piece->matrices - g * plan->group), inner * outer, plan->group,
                      is_undone);
    memcpy(buffer, pads->staging, (size_t)(groups * packed) * sizeof *buffer);
}

static void multiply(wc_scratchpads *pads, const wc_action *action, int row, int column)
{
    const wc_batch_plan *plan = pads->plan;
    const wc_step *step = action->step;
    const wc_piece piece =
        wc_step_piece(step, row, column, wc_round_position(plan, row, column, action->round));
    const int64_t m = piece.extent[WC_AXIS_M], n = piece.extent[WC_AXIS_N], k = piece.extent[WC_AXIS_K];
    const int64_t lanes = plan->chip->lanes, width = plan->group,
                  vectors = wc_divide_up(m, plan->vector_rows);
    const wc_block_product product = {vectors, n, k, action->round > 0 || step->block.start[WC_AXIS_K] > 0};
    /* mtSmm reads a transposed A by its steps, as every algorithm reads B. The others have transposed it. */
    const bool a_is_across = plan->algorithm == WC_BATCHED_MTSMM && plan->batch->trans_a,
               b_is_across = plan->batch->trans_b;
    wc_block_view views[] = {{NULL, a_is_across ? k * lanes : lanes, a_is_across ? lanes : vectors * lanes},
                             {NULL, b_is_across ? n * width : width, b_is_across ? width : k * width},
                             {NULL, lanes, vectors * lanes}};
    const int64_t elements[] = {vectors * lanes * k, k * n * width, vectors * lanes * n};
    for (int64_t g = 0; m && n && g < wc_divide_up(piece.matrices, plan->group); g++) {
        for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
            views[matrix].origin =
                buffer_of(pads, step, row, column, matrix, action->from) + g * elements[matrix];
        if (k)
            wc_product_run(pads->kernels, product, views);
        else if (!product.accumulates)
            memset(views[WC_MATRIX_C].origin, 0, (size_t)elements[WC_MATRIX_C] * sizeof(double));
    }
}

static void receive(wc_scratchpads *pads, const wc_action *action, int row, int column)
{
    const wc_batch_plan *plan = pads->plan;
    const int a_column = plan->broadcasts ? action->round : (column + 1) % plan->side;
    const int b_row = plan->broadcasts ? action->round : (row + 1) % plan->side;
    const double *sent[] = {buffer_of(pads, action->step, row, a_column, WC_MATRIX_A, action->from),
                            buffer_of(pads, action->step, b_row, column, WC_MATRIX_B, action->from)};
    for (wc_matrix matrix = WC_MATRIX_A; matrix <= WC_MATRIX_B; matrix++)
        memcpy(buffer_of(pads, action->step, row, column, matrix, action->to), sent[matrix],
               (size_t)pads->sizes.elements[matrix] * sizeof(double));
}

void wc_scratchpads_begin(wc_scratchpads *pads, const wc_action *action)
{
    const int side = pads->plan->side;
    for (int core = 0; core < side * side; core++)
        for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++) {
            const bool is_sent = action->kind == WC_DO_SEND && matrix != WC_MATRIX_C;
            if (is_sent || (action->kind == WC_DO_GET && matrix == action->matrix))
                spoil(buffer_of(pads, action->step, core / side, core % side, matrix,
                                is_sent ? action->to : WC_OWN_BUFFER),
                      pads->sizes.elements[matrix]);
        }
}

void wc_scratchpads_complete(wc_scratchpads *pads, const wc_action *action)
{
    const wc_batch_plan *plan = pads->plan;
    const wc_matrix matrix = action->matrix;
    for (int row = 0; row < plan->side; row++)
        for (int column = 0; column < plan->side; column++) {
            const wc_piece piece =
                wc_step_piece(action->step, row, column, wc_fetched_position(plan, matrix, row, column));
            double *own = buffer_of(pads, action->step, row, column, matrix, WC_OWN_BUFFER);
            if (action->kind == WC_DO_MULTIPLY)
                multiply(pads, action, row, column);
            else if (action->kind == WC_DO_SEND)
                receive(pads, action, row, column);
            else if (wc_piece_is_empty(&piece, matrix))
                continue;
            else if (action->kind == WC_DO_GET || action->kind == WC_DO_PUT)
                transfer(plan, action->step, matrix, &piece, own, action->kind == WC_DO_PUT);
            else
                pack(pads, matrix, &piece, own, action->kind == WC_DO_UNPACK);
        }
}
