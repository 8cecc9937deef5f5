/* The search for a plan's loop order and block sizes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/manycore/analytic.h"

enum { MOST_SIZES = 512, LONGEST_BLOCK = 1024, MOST_SWEEPS = 8, REMEMBERED = 1021 };
#define HOPELESS_RATIO 1.5
#define HOPELESS_START_RATIO 3.0 /* of a start's traffic alone to the best time so far */

typedef struct {
    int64_t size[MOST_SIZES]; /* ascending */
    int count;
} size_list;

typedef struct {
    size_list sizes[WC_AXES];
    int starts[WC_AXES + 1][WC_AXES], start_count; /* of the descents in the present loop order */
    struct visit {
        int key;
        double cycles;
    } visits[REMEMBERED];
    wc_batch_plan best;
    double best_cycles;
} search;

/* Exhaustive search gets every multiple of the axis's granule. Descent gets the smallest, and those that cut
 * the matrix evenly or fill whole lines of memory, about a tenth apart. */
static void list_sizes(const wc_batch_plan *plan, int axis, int64_t extent, wc_search_method method,
                       size_list *list)
{
    const int64_t granule = plan->algorithm == WC_BATCHED_MTSMM ? 2
                            : axis == WC_AXIS_M                 ? plan->vector_rows
                                                                : 2;
    const int64_t line = wc_divide_up((int64_t)plan->chip->facts->dma.line_bytes, plan->chip->element_bytes);
    int64_t whole = wc_divide_up(extent, plan->side);
    if (axis == WC_AXIS_M)
        whole = wc_round_up(whole, plan->vector_rows);
    list->count = 0;
    if (plan->batch->is_on_chip || plan->batch->block[axis]) {
        const int64_t asked = plan->batch->block[axis];
        list->size[list->count++] = plan->batch->is_on_chip && asked < whole ? whole : asked;
        return;
    }
    int64_t last_even = 0, last_aligned = 0;
    for (int64_t size = granule; size < whole && size <= LONGEST_BLOCK && list->count < MOST_SIZES - 1;
         size += granule) {
        const int64_t parts = wc_divide_up(whole, size);
        const bool is_even = (size - granule) * parts < whole && 10 * size >= 11 * last_even;
        const bool is_aligned = size % line == 0 && 10 * size >= 11 * last_aligned;
        last_even = is_even ? size : last_even;
        last_aligned = is_aligned ? size : last_aligned;
        if (is_even || is_aligned || size <= 8 * granule || method == WC_SEARCH_EXHAUSTIVE)
            list->size[list->count++] = size;
    }
    if (whole <= LONGEST_BLOCK || !list->count)
        list->size[list->count++] = whole;
}

static bool place(const search *state, wc_batch_plan *plan, const int index[WC_AXES])
{
    for (int axis = 0; axis < WC_AXES; axis++)
        plan->block[axis] = state->sizes[axis].size[index[axis]];
    return wc_plan_fits(plan);
}

static double consider(search *state, const wc_batch_plan *plan)
{
    const double cycles = wc_plan_time(plan).cycles;
    if (cycles < state->best_cycles) {
        state->best_cycles = cycles;
        state->best = *plan;
    }
    return cycles;
}

static void search_everything(search *state, wc_batch_plan plan)
{
    int index[WC_AXES];
    for (index[0] = 0; index[0] < state->sizes[0].count; index[0]++)
        for (index[1] = 0; index[1] < state->sizes[1].count; index[1]++)
            for (index[2] = 0; index[2] < state->sizes[2].count && place(state, &plan, index); index[2]++)
                consider(state, &plan);
}

/* Sets index[axis] to the largest size that fits. False if none does. */
static bool fill_axis(const search *state, wc_batch_plan *plan, int index[WC_AXES], int axis)
{
    int low = 0, high = state->sizes[axis].count - 1;
    while (low < high) {
        index[axis] = (low + high + 1) / 2;
        if (place(state, plan, index))
            low = index[axis];
        else
            high = index[axis] - 1;
    }
    index[axis] = low;
    return place(state, plan, index);
}

typedef struct {
    int index[WC_AXES];
    double cycles;
} point;

/* What the blocks' traffic alone takes at the memory's peak. It costs a hundredth of the model. */
static double traffic_cycles(const wc_batch_plan *plan)
{
    const wc_gemm_shape *shape = plan->batch->shapes;
    if (plan->batch->is_on_chip || plan->slices > 1)
        return 0;
    double blocks[WC_AXES];
    for (int axis = 0; axis < WC_AXES; axis++)
        blocks[axis] = (double)wc_divide_up(shape->size[axis], plan->block[axis] * plan->side);
    /* A matrix is moved again for each block of the axis that it lacks, unless no loop inside that one moves
     * it. */
    double elements = 0, inner_steps = 1;
    for (int loop = 0; loop < WC_AXES; loop++) {
        const int axis = wc_loop_axes[plan->order][loop];
        const double visits = inner_steps > 1 ? blocks[axis] : 1;
        elements += (axis == WC_AXIS_K ? 2 * visits - 1 : visits) * wc_shape_flops(shape) / 2 /
                    (double)shape->size[axis];
        inner_steps *= blocks[axis];
    }
    return elements * (double)shape->count * plan->chip->element_bytes / plan->chip->memory_bytes_per_cycle;
}

static void try_point(search *state, const wc_batch_plan *plan, point trial, point *best)
{
    if (traffic_cycles(plan) >= best->cycles)
        return;
    /* Descents cross their own and each other's paths. */
    const int key = 1 + (trial.index[0] * MOST_SIZES + trial.index[1]) * MOST_SIZES + trial.index[2];
    struct visit *visit = &state->visits[key % REMEMBERED];
    if (visit->key != key)
        *visit = (struct visit){key, consider(state, plan)};
    trial.cycles = visit->cycles;
    if (trial.cycles < best->cycles)
        *best = trial;
}

/* The best point along one axis. The optimum usually fills the scratchpad, where no size can grow alone, so
 * near the present point and at the longest size each other axis in turn also takes up the room that is left.
 */
static point best_along(search *state, wc_batch_plan *plan, point from, int axis)
{
    enum { NEAR = 3, FAR_STRIDE = 3 };
    point best = from;
    for (int i = 0; i < state->sizes[axis].count; i++) {
        const bool is_near = abs(i - from.index[axis]) <= NEAR || i + 1 == state->sizes[axis].count;
        if (!is_near && (i + from.index[axis]) % FAR_STRIDE)
            continue;
        point trial = from;
        trial.index[axis] = i;
        if (i != from.index[axis] && place(state, plan, trial.index))
            try_point(state, plan, trial, &best);
        if (!is_near)
            continue;
        for (int other = 0; other < WC_AXES; other++) {
            point traded = trial;
            if (other != axis && fill_axis(state, plan, traded.index, other) &&
                traded.index[other] != from.index[other])
                try_point(state, plan, traded, &best);
        }
    }
    return best;
}

/* Starts from the most cubic block that fits, after giving `long_axis`, if any, all that it can take. */
static void descend_from(search *state, wc_batch_plan plan, int long_axis)
{
    point at = {{0}, 0};
    if (long_axis < WC_AXES)
        fill_axis(state, &plan, at.index, long_axis);
    for (bool is_full[WC_AXES] = {false};;) {
        int shortest = -1;
        for (int axis = 0; axis < WC_AXES; axis++)
            if (!is_full[axis] && (shortest < 0 || state->sizes[axis].size[at.index[axis]] <
                                                       state->sizes[shortest].size[at.index[shortest]]))
                shortest = axis;
        if (shortest < 0)
            break;
        at.index[shortest]++;
        is_full[shortest] =
            at.index[shortest] == state->sizes[shortest].count || !place(state, &plan, at.index);
        at.index[shortest] -= is_full[shortest];
    }
    if (!place(state, &plan, at.index))
        return;
    for (int i = 0; i < state->start_count; i++)
        if (memcmp(state->starts[i], at.index, sizeof at.index) == 0)
            return;
    memcpy(state->starts[state->start_count++], at.index, sizeof at.index);
    if (traffic_cycles(&plan) > HOPELESS_START_RATIO * state->best_cycles)
        return;
    at.cycles = consider(state, &plan);
    for (int move = 0, unmoved = 0; move < MOST_SWEEPS * WC_AXES && unmoved < WC_AXES; move++) {
        const point next = best_along(state, &plan, at, move % WC_AXES);
        unmoved = next.cycles < at.cycles ? 0 : unmoved + 1;
        at = next;
        /* Most of a descent's gain comes at once, so one that is still far behind after a sweep is given up.
         */
        if (move >= WC_AXES - 1 && at.cycles > HOPELESS_RATIO * state->best_cycles)
            break;
    }
}

/* A block that spans a whole axis is read once and in long runs. That is a valley of its own, which descent
 * from elsewhere seldom finds. */
static void descend(search *state, wc_batch_plan plan)
{
    state->start_count = 0;
    memset(state->visits, 0, sizeof state->visits);
    for (int long_axis = WC_AXES; long_axis >= (plan.order == WC_KEEP_C ? 0 : WC_AXIS_K); long_axis--)
        descend_from(state, plan, long_axis);
}

/* Small matrices travel several to a transfer, which saves start-ups and lengthens the runs. */
static void try_bundles(search *state, wc_batch_plan plan, const wc_shape_tasks *tasks)
{
    for (int axis = 0; axis < WC_AXES; axis++) {
        plan.block[axis] = state->sizes[axis].size[state->sizes[axis].count - 1];
        if (plan.block[axis] < tasks->size[axis])
            return;
    }
    for (plan.bundle = 2; plan.bundle <= tasks->count && wc_plan_fits(&plan);
         plan.bundle += (plan.bundle + 3) / 4)
        consider(state, &plan);
}

/* The one shape that stands for an uneven batch: its sizes weighted by work, or its largest if all must fit.
 */
static wc_gemm_shape typical_shape(const wc_batch *batch)
{
    const double flops = wc_batch_flops(batch);
    wc_gemm_shape typical = {{1, 1, 1}, 1};
    for (int axis = 0; axis < WC_AXES; axis++) {
        double mean = 0, largest = 1;
        for (size_t i = 0; i < batch->shape_count; i++) {
            const wc_gemm_shape *shape = &batch->shapes[i];
            mean += (double)shape->size[axis] * wc_shape_flops(shape) * (double)shape->count / flops;
            largest = fmax(largest, (double)shape->size[axis]);
        }
        typical.size[axis] = llround(batch->is_on_chip ? largest : mean);
    }
    typical.count = llround(fmax(1, fmin(WC_LARGEST_SIZE, flops / wc_shape_flops(&typical))));
    return typical;
}

wc_status wc_plan_search(wc_batch_plan *plan, wc_search_method method, wc_error *err)
{
    /* Blocks are chosen for the scheduled kernel, so that schedule=off runs the very same instructions. */
    const wc_batch *batch = plan->batch;
    const wc_gemm_shape shape = batch->shape_count == 1 ? batch->shapes[0] : typical_shape(batch);
    wc_batch searched = *batch;
    searched.shapes = &shape;
    searched.shape_count = 1;
    searched.is_scheduled = true;
    searched.is_dynamic = false;
    wc_batch_plan trial = *plan;
    trial.batch = &searched;

    search state = {.best_cycles = INFINITY};
    const wc_shape_tasks tasks = wc_plan_tasks(&trial, &shape);
    for (int axis = 0; axis < WC_AXES; axis++)
        list_sizes(&trial, axis, tasks.size[axis], method, &state.sizes[axis]);
    if (!place(&state, &trial, (const int[WC_AXES]){0}))
        return wc_plan_check_fit(&trial, err);

    const int most_c_buffers = batch->prefetches && !batch->is_on_chip ? 2 : 1;
    for (trial.c_buffers = 1; trial.c_buffers <= most_c_buffers; trial.c_buffers++)
        for (int order = WC_KEEP_C; order >= WC_KEEP_A; order--) {
            if (batch->order != WC_KEEP_AUTO && (int)batch->order != order)
                continue;
            trial.order = (wc_loop_order)order;
            (method == WC_SEARCH_EXHAUSTIVE ? search_everything : descend)(&state, trial);
            if (trial.side == 1 && batch->shape_count == 1 &&
                (order == WC_KEEP_C || batch->order != WC_KEEP_AUTO))
                try_bundles(&state, trial, &tasks);
        }
    *plan = state.best;
    plan->batch = batch;
    return WC_OK;
}

/* With every core that has work at its peak. */
static double least_cycles(const wc_batch_plan *plan)
{
    const wc_batch *batch = plan->batch;
    const int64_t tasks = batch->shape_count == 1 ? wc_plan_tasks(plan, batch->shapes).count : plan->teams;
    const double cores = (double)(wc_least(tasks, plan->teams) * plan->side * plan->side);
    return wc_batch_flops(batch) / (cores * plan->chip->hardware->vector_flops_per_cycle[plan->chip->dtype]);
}

static wc_status try_algorithms(const wc_chip *chip, const wc_batch *batch, bool skips_losers,
                                wc_candidates *candidates, wc_error *err)
{
    double best_cycles = INFINITY;
    memset(candidates, 0, sizeof *candidates);
    /* Largest team first. If all fail, the reason left is that of the smallest, which asks the least. */
    for (int index = WC_BATCHED_AUTO - 1; index >= 0; index--) {
        const wc_batched_algorithm algorithm = (wc_batched_algorithm)index;
        wc_batch_plan *plan = &candidates->plans[algorithm];
        candidates->times[algorithm].cycles = INFINITY;
        if (batch->algorithm == WC_BATCHED_AUTO ? !wc_chip_has_algorithm(chip, algorithm)
                                                : batch->algorithm != algorithm)
            continue;
        if (wc_batch_plan_start(chip, batch, algorithm, plan, err) ||
            (skips_losers && least_cycles(plan) > best_cycles) ||
            wc_plan_search(plan, WC_SEARCH_DESCENT, err))
            continue;
        candidates->times[algorithm] = wc_plan_time(plan);
        if (candidates->times[algorithm].cycles <= best_cycles) {
            best_cycles = candidates->times[algorithm].cycles;
            candidates->fastest = algorithm;
        }
    }
    return isfinite(best_cycles) ? WC_OK : WC_ERR_INPUT;
}

wc_status wc_find_candidates(const wc_chip *chip, const wc_batch *batch, wc_candidates *candidates,
                             wc_error *err)
{
    return try_algorithms(chip, batch, false, candidates, err);
}

wc_status wc_find_fastest(const wc_chip *chip, const wc_batch *batch, wc_batch_plan *plan, wc_error *err)
{
    wc_candidates candidates;
    const wc_status status = try_algorithms(chip, batch, true, &candidates, err);
    if (!status)
        *plan = candidates.plans[candidates.fastest];
    return status;
}
