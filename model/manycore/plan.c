#include "model/manycore/plan.h"

const char *const wc_batched_algorithm_names[] = {"cpe",   "cluster",    "four_clusters", "core_group",
                                                  "mtsmm", "per_matrix", "auto",          NULL};
const char *const wc_loop_order_names[] = {"keep_a", "keep_b", "keep_c", "auto", NULL};
const int wc_loop_axes[WC_KEEP_AUTO][WC_AXES] = {[WC_KEEP_A] = {WC_AXIS_N, WC_AXIS_K, WC_AXIS_M},
                                                 [WC_KEEP_B] = {WC_AXIS_M, WC_AXIS_K, WC_AXIS_N},
                                                 [WC_KEEP_C] = {WC_AXIS_K, WC_AXIS_N, WC_AXIS_M}};

wc_batch wc_batch_of(const wc_gemm_shape *shapes, size_t shape_count)
{
    return (wc_batch){.shapes = shapes,
                      .shape_count = shape_count,
                      .prefetches = true,
                      .is_scheduled = true,
                      .is_dynamic = shape_count > 1,
                      .algorithm = WC_BATCHED_AUTO,
                      .order = WC_KEEP_AUTO,
                      .layout = WC_LAYOUT_AUTO};
}

double wc_shape_flops(const wc_gemm_shape *shape)
{
    return 2.0 * (double)shape->size[WC_AXIS_M] * (double)shape->size[WC_AXIS_N] *
           (double)shape->size[WC_AXIS_K];
}

double wc_batch_flops(const wc_batch *batch)
{
    double flops = 0;
    for (size_t i = 0; i < batch->shape_count; i++)
        flops += wc_shape_flops(&batch->shapes[i]) * (double)batch->shapes[i].count;
    return flops;
}

bool wc_chip_has_algorithm(const wc_chip *chip, wc_batched_algorithm algorithm)
{
    return ((int)algorithm < WC_ARRAY_ALGORITHMS) == (chip->facts->array.side > 1);
}

wc_status wc_batch_plan_start(const wc_chip *chip, const wc_batch *batch, wc_batched_algorithm algorithm,
                              wc_batch_plan *plan, wc_error *err)
{
    const char *name = wc_batched_algorithm_names[algorithm], *device = chip->hardware->name;
    const int array = (int)chip->facts->array.side, cluster = (int)chip->facts->array.cluster_side;
    if (!wc_chip_has_algorithm(chip, algorithm))
        return wc_fail(err, WC_ERR_INPUT, "algorithm is %s, but device %s takes %s or auto", name, device,
                       array > 1 ? "cpe, cluster, four_clusters, core_group" : "mtsmm, per_matrix");
    const int side = algorithm == WC_BATCHED_CLUSTER         ? cluster
                     : algorithm == WC_BATCHED_FOUR_CLUSTERS ? 2 * cluster
                     : algorithm == WC_BATCHED_CORE_GROUP    ? array
                                                             : 1;
    if (side > array || side * side > chip->cores)
        return wc_fail(err, WC_ERR_INPUT,
                       "algorithm %s needs %d x %d cores; device %s has %d in arrays of %d x %d", name, side,
                       side, device, chip->cores, array, array);
    const bool is_mtsmm = algorithm == WC_BATCHED_MTSMM;
    if (batch->layout == WC_LAYOUT_INTERLEAVED && !is_mtsmm)
        return wc_fail(err, WC_ERR_INPUT,
                       "layout is interleaved, which algorithm %s cannot read; only mtsmm can", name);

    const bool in_advance = batch->is_on_chip && batch->layout == WC_LAYOUT_AUTO;
    *plan =
        (wc_batch_plan){.chip = chip,
                        .batch = batch,
                        .algorithm = algorithm,
                        .side = side,
                        .teams = chip->cores / (side * side),
                        .group = is_mtsmm ? chip->lanes : 1,
                        .vector_rows = is_mtsmm ? 1 : chip->lanes,
                        .broadcasts = algorithm == WC_BATCHED_CORE_GROUP,
                        .is_interleaved = is_mtsmm && (in_advance || batch->layout == WC_LAYOUT_INTERLEAVED),
                        .packs_in_advance = in_advance,
                        .slices = 1,
                        .order = WC_KEEP_C,
                        .bundle = 1,
                        .c_buffers = 1};
    /* Within an array, sharing a matrix is what the algorithms differ in. Between arrays it is cut up. */
    const int arrays = chip->cores / (array * array);
    if (batch->shape_count == 1 && arrays > 1 && !batch->is_on_chip) {
        const int64_t groups = wc_divide_up(batch->shapes[0].count, plan->group);
        plan->slices = groups < arrays ? (int)(arrays / groups) : 1;
    }
    return WC_OK;
}

static bool needs_staging(const wc_batch_plan *plan, wc_matrix matrix)
{
    if (plan->algorithm == WC_BATCHED_MTSMM)
        return !plan->is_interleaved;
    return matrix == WC_MATRIX_A && plan->batch->trans_a;
}

int wc_plan_fetch_buffers(const wc_batch_plan *plan, wc_matrix matrix)
{
    if (matrix == WC_MATRIX_C)
        return plan->c_buffers;
    return plan->batch->prefetches && !plan->batch->is_on_chip ? 2 : 1;
}

int wc_plan_receive_buffers(const wc_batch_plan *plan)
{
    if (plan->broadcasts)
        return plan->batch->prefetches ? 2 : 1;
    /* A shift passes on what it received, so it cannot receive into the same buffer. */
    return plan->side > 2 ? 2 : plan->side - 1;
}

wc_buffers wc_plan_buffers(const wc_batch_plan *plan)
{
    const double matrices = (double)plan->bundle * plan->group, depth = (double)plan->block[WC_AXIS_K];
    const double rows = (double)wc_round_up(plan->block[WC_AXIS_M], plan->vector_rows);
    const double columns = (double)plan->block[WC_AXIS_N];
    const double elements[] = {matrices * rows * depth, matrices * depth * columns,
                               matrices * rows * columns};
    wc_buffers buffers = {0};
    const bool has_scalar_b = plan->chip->facts->scalar_kb > 0 && plan->algorithm != WC_BATCHED_MTSMM;
    for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++) {
        /* A block that a user asks for can be too large to count; its bytes still tell that it does not fit.
         */
        buffers.elements[matrix] = elements[matrix] < 1e15 ? (int64_t)elements[matrix] : 0;
        const double bytes = elements[matrix] * plan->chip->element_bytes *
                             (wc_plan_fetch_buffers(plan, matrix) +
                              (matrix == WC_MATRIX_C ? 0 : wc_plan_receive_buffers(plan)));
        *(has_scalar_b && matrix == WC_MATRIX_B ? &buffers.scalar_bytes : &buffers.bytes) += bytes;
        if (needs_staging(plan, matrix) && buffers.elements[matrix] > buffers.staging_elements)
            buffers.staging_elements = buffers.elements[matrix];
    }
    buffers.bytes += (double)buffers.staging_elements * plan->chip->element_bytes;
    return buffers;
}

bool wc_plan_fits(const wc_batch_plan *plan)
{
    const wc_buffers buffers = wc_plan_buffers(plan);
    return buffers.bytes <= plan->chip->facts->scratchpad_kb * WC_KIB &&
           buffers.scalar_bytes <= plan->chip->facts->scalar_kb * WC_KIB;
}

wc_status wc_plan_check_fit(const wc_batch_plan *plan, wc_error *err)
{
    if (wc_plan_fits(plan))
        return WC_OK;
    const wc_buffers buffers = wc_plan_buffers(plan);
    const bool is_scalar = buffers.bytes <= plan->chip->facts->scratchpad_kb * WC_KIB;
    const double needed = is_scalar ? buffers.scalar_bytes : buffers.bytes;
    const double capacity_kb = is_scalar ? plan->chip->facts->scalar_kb : plan->chip->facts->scratchpad_kb;
    return wc_fail(err, WC_ERR_INPUT,
                   "algorithm %s: block_m=%lld block_n=%lld block_k=%lld with its buffers needs %.0f bytes "
                   "(%.1f KiB), but a core's %sscratchpad holds %.0f bytes (%g KiB)%s",
                   wc_batched_algorithm_names[plan->algorithm], (long long)plan->block[WC_AXIS_M],
                   (long long)plan->block[WC_AXIS_N], (long long)plan->block[WC_AXIS_K], needed,
                   needed / WC_KIB, is_scalar ? "scalar " : "", capacity_kb * WC_KIB, capacity_kb,
                   plan->batch->is_on_chip ? "; resident=on_chip keeps whole matrices there" : "");
}

wc_shape_tasks wc_plan_tasks(const wc_batch_plan *plan, const wc_gemm_shape *shape)
{
    const int64_t *size = shape->size;
    const int axis = size[WC_AXIS_M] > size[WC_AXIS_N] ? WC_AXIS_M : WC_AXIS_N;
    wc_shape_tasks tasks = {.matrices = wc_least(shape->count, plan->bundle * plan->group),
                            .size = {size[0], size[1], size[2]},
                            .sliced_axis = axis};
    /* Slices start on whole vectors and whole lines. */
    const int64_t line = wc_divide_up((int64_t)plan->chip->facts->dma.line_bytes, plan->chip->element_bytes);
    const int64_t granule = axis == WC_AXIS_M && plan->vector_rows > line ? plan->vector_rows : line;
    tasks.size[axis] = wc_least(size[axis], wc_round_up(wc_divide_up(size[axis], plan->slices), granule));
    tasks.slices = wc_divide_up(size[axis], tasks.size[axis]);
    tasks.count = wc_divide_up(shape->count, tasks.matrices) * tasks.slices;
    return tasks;
}

int64_t wc_static_first_task(const wc_batch_plan *plan, int64_t task_count, int64_t team)
{
    return task_count / plan->teams * team + wc_least(team, task_count % plan->teams);
}

int64_t wc_plan_share(const wc_batch_plan *plan, int axis, int64_t extent)
{
    int64_t share = wc_divide_up(extent, plan->side);
    if (axis == WC_AXIS_M)
        share = wc_least(extent, wc_round_up(share, plan->vector_rows));
    return wc_least(share, plan->block[axis]);
}

int wc_plan_rounds(const wc_batch_plan *plan, int64_t depth)
{
    return plan->broadcasts ? (int)wc_divide_up(depth, wc_plan_share(plan, WC_AXIS_K, depth)) : plan->side;
}

int wc_stored_axis(const wc_batch *batch, wc_matrix matrix, int which)
{
    if (matrix == WC_MATRIX_A)
        return which == batch->trans_a ? WC_AXIS_M : WC_AXIS_K;
    if (matrix == WC_MATRIX_B)
        return which == batch->trans_b ? WC_AXIS_K : WC_AXIS_N;
    return which ? WC_AXIS_N : WC_AXIS_M;
}

wc_runs wc_piece_runs(const wc_batch_plan *plan, const wc_gemm_shape *shape, wc_matrix matrix,
                      const wc_piece *piece)
{
    const int inner = wc_stored_axis(plan->batch, matrix, 0), outer = wc_stored_axis(plan->batch, matrix, 1);
    const int64_t width = plan->is_interleaved ? plan->group : 1, bytes = width * plan->chip->element_bytes;
    const int64_t line = (int64_t)plan->chip->facts->dma.line_bytes,
                  copies = wc_divide_up(piece->matrices, width);
    /* Only addresses within a line matter, which keeps the products small. */
    const int64_t column_bytes = (shape->size[inner] * bytes) & (line - 1);
    const int64_t matrix_bytes = (shape->size[outer] * column_bytes) & (line - 1);
    wc_runs runs = {.run_bytes = piece->extent[inner] * bytes,
                    .offset_bytes = piece->first_matrix / width * matrix_bytes +
                                    piece->start[outer] * column_bytes + piece->start[inner] * bytes,
                    .pitch_bytes = column_bytes,
                    .count = (double)(piece->extent[outer] * copies)};
    if (piece->extent[inner] < shape->size[inner])
        return runs;
    runs.run_bytes *= piece->extent[outer];
    runs.count = (double)copies;
    runs.pitch_bytes = copies > 1 ? matrix_bytes : 0;
    if (piece->extent[outer] == shape->size[outer])
        runs = (wc_runs){runs.run_bytes * copies, runs.offset_bytes, 0, 1};
    return runs;
}

wc_packing wc_piece_packing(const wc_batch_plan *plan, wc_matrix matrix, const wc_piece *piece)
{
    if (needs_staging(plan, matrix))
        return plan->algorithm == WC_BATCHED_MTSMM ? WC_PACK_INTERLEAVE : WC_PACK_TRANSPOSE;
    /* B is splatted element by element, so it may lie in any order. */
    return matrix != WC_MATRIX_B && piece->extent[WC_AXIS_M] % plan->vector_rows ? WC_PACK_PAD : WC_PACK_NONE;
}

double wc_piece_bytes(const wc_batch_plan *plan, wc_matrix matrix, const wc_piece *piece)
{
    const int64_t rows = matrix == WC_MATRIX_B ? piece->extent[WC_AXIS_K]
                                               : wc_round_up(piece->extent[WC_AXIS_M], plan->vector_rows);
    const int64_t columns = piece->extent[matrix == WC_MATRIX_A ? WC_AXIS_K : WC_AXIS_N];
    return (double)(rows * columns * wc_round_up(piece->matrices, plan->group) * plan->chip->element_bytes);
}

double wc_team_pack_cycles(const wc_batch_plan *plan, wc_matrix matrix, wc_piece first, int64_t team_rows)
{
    /* The first core has the largest piece, but the one at the ragged edge may be the only one that pads. */
    if (wc_piece_packing(plan, matrix, &first) == WC_PACK_NONE && matrix != WC_MATRIX_B)
        first.extent[WC_AXIS_M] = team_rows % first.extent[WC_AXIS_M];
    const wc_packing packing = wc_piece_packing(plan, matrix, &first);
    if (packing == WC_PACK_NONE || plan->packs_in_advance)
        return 0;
    const double vector_bytes = plan->chip->lanes * plan->chip->element_bytes;
    return wc_pack_cycles(plan->chip, packing, wc_piece_bytes(plan, matrix, &first) / vector_bytes);
}
