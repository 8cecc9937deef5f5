/* Teams run alike and share memory equally, so a task's time is a sum over its steps, of which few differ. */
#include "model/manycore/analytic.h"

#include "model/manycore/step_costs.h"

/* The cycles of each sort of transfer, with `busy_teams` at the memory. */
typedef struct {
    double cycles[WC_TRANSFERS][2][2];
} dma_times;

typedef struct {
    double cycles;     /* of a task in the middle of a team's stream */
    double head, tail; /* what the first and the last task of a stream take beyond that */
    wc_bottleneck bottleneck;
} task_time;

/* Steps along one loop that cost the same: the first, the middle ones, the last but one, and the last. */
typedef struct {
    struct position {
        double count;
        int sort, sort_before, sort_after;
        bool is_first, is_last;
    } items[4];
    int count;
} positions;

static positions list_positions(const wc_axis_blocks *axis)
{
    const int edge = axis->sorts - 1;
    const double total = (double)axis->count;
    positions list = {{{1, total == 1 ? edge : 0, edge, total == 2 ? edge : 0, true, total == 1}}, 1};
    if (total > 2 + edge)
        list.items[list.count++] = (struct position){total - 2 - edge, 0, 0, 0, false, false};
    if (total > 2 && edge)
        list.items[list.count++] = (struct position){1, 0, 0, edge, false, false};
    if (total > 1)
        list.items[list.count++] = (struct position){1, edge, 0, 0, false, true};
    return list;
}

/* A step, with the transfers that run beside it. */
typedef struct {
    double cores, put;
    double put_before;              /* of the step before */
    double operands_after, c_after; /* the gets of the step after */
    double pack;
} step_times;

/* `moved` has a bit for each axis whose block differs between the two steps. */
static bool changes(wc_matrix matrix, unsigned moved)
{
    static const unsigned axes_of[] = {1 << WC_AXIS_M | 1 << WC_AXIS_K, 1 << WC_AXIS_K | 1 << WC_AXIS_N,
                                       1 << WC_AXIS_M | 1 << WC_AXIS_N};
    return moved & axes_of[matrix];
}

static inline step_times time_step(const wc_batch_plan *plan, const wc_step_costs *costs,
                                   const dma_times *dma, const struct position *const at[WC_AXES])
{
    /* Turn the loops' odometer one back and one on. Where it rolls over, another task's step is the
     * neighbour. */
    int sort[WC_AXES], before[WC_AXES], after[WC_AXES];
    unsigned moved_before = 0, moved_after = 0;
    bool borrows = true, carries = true, k_restarts = false;
#pragma GCC unroll 3
    for (int loop = 0; loop < WC_AXES; loop++) {
        const int axis = wc_loop_axes[plan->order][loop];
        const struct position *here = at[axis];
        const unsigned bit = here->is_first && here->is_last ? 0 : 1U << axis;
        sort[axis] = here->sort;
        before[axis] = borrows ? here->sort_before : here->sort;
        after[axis] = carries ? here->sort_after : here->sort;
        moved_before |= borrows ? bit : 0;
        moved_after |= carries ? bit : 0;
        if (axis == WC_AXIS_K)
            k_restarts = carries ? here->is_last : here->is_first;
        borrows = borrows && here->is_first;
        carries = carries && here->is_last;
    }
    moved_before |= borrows ? ~0U : 0;
    moved_after |= carries ? ~0U : 0;

    const int m = sort[WC_AXIS_M], n = sort[WC_AXIS_N], k = sort[WC_AXIS_K];
    const bool is_new_c = changes(WC_MATRIX_C, moved_before), stores = changes(WC_MATRIX_C, moved_after);
    const bool starts_c = at[WC_AXIS_K]->is_first;
    step_times step = {0};
    step.pack = changes(WC_MATRIX_A, moved_before) * costs->pack[WC_MATRIX_A][m][k] +
                changes(WC_MATRIX_B, moved_before) * costs->pack[WC_MATRIX_B][k][n] +
                ((is_new_c && !starts_c) + stores) * costs->pack[WC_MATRIX_C][m][n];
    step.cores = step.pack + costs->kernel[m][n][k] + costs->rma[m][n][k] - starts_c * costs->reload[m][n] +
                 is_new_c * costs->first_broadcast[m][n][k] +
                 (carries && plan->batch->is_dynamic) * plan->chip->read_start_cycles;
    step.put = stores * dma->cycles[WC_PUT_C][m][n];
    step.put_before = is_new_c * dma->cycles[WC_PUT_C][before[WC_AXIS_M]][before[WC_AXIS_N]];
    step.operands_after =
        changes(WC_MATRIX_A, moved_after) * dma->cycles[WC_MATRIX_A][after[WC_AXIS_M]][after[WC_AXIS_K]] +
        changes(WC_MATRIX_B, moved_after) * dma->cycles[WC_MATRIX_B][after[WC_AXIS_K]][after[WC_AXIS_N]];
    step.c_after = (stores && !k_restarts) * dma->cycles[WC_MATRIX_C][after[WC_AXIS_M]][after[WC_AXIS_N]];
    return step;
}

/* From a step's start to the next one's. A core's transfers keep their order. */
static double period_of(const wc_batch_plan *plan, step_times step)
{
    if (!plan->batch->prefetches)
        return step.cores + step.put + step.operands_after + step.c_after;
    if (plan->c_buffers == 1)
        return wc_longer(step.cores, step.operands_after) + step.put + step.c_after;
    return wc_longer(step.cores, step.put_before + step.operands_after + step.c_after);
}

static task_time time_task(const wc_batch_plan *plan, const wc_step_costs *costs, double busy_teams,
                           bool is_alone)
{
    dma_times dma;
    double start_cycles = 0, memory_cycles = 0;
    for (int i = 0; i < 4 * WC_TRANSFERS; i++) {
        const wc_transfer_cost *cost = &costs->transfers[i / 4][i / 2 % 2][i % 2];
        dma.cycles[i / 4][i / 2 % 2][i % 2] = cost->start + wc_longer(cost->core, busy_teams * cost->memory);
        start_cycles += i % 4 ? 0 : dma.cycles[i / 4][0][0] - busy_teams * cost->memory;
        memory_cycles += i % 4 ? 0 : busy_teams * cost->memory;
    }
    positions lists[WC_AXES];
    for (int axis = 0; axis < WC_AXES; axis++)
        lists[axis] = list_positions(&costs->axes[axis]);

    task_time time = {0};
    double cores = 0, transfers = 0, pack = 0, rma = 0;
    const struct position *at[WC_AXES];
    for (at[0] = lists[0].items; at[0] < lists[0].items + lists[0].count; at[0]++)
        for (at[1] = lists[1].items; at[1] < lists[1].items + lists[1].count; at[1]++)
            for (at[2] = lists[2].items; at[2] < lists[2].items + lists[2].count; at[2]++) {
                const double count = at[0]->count * at[1]->count * at[2]->count;
                const step_times step = time_step(plan, costs, &dma, at);
                const double period = period_of(plan, step);
                time.cycles += count * period;
                cores += count * step.cores;
                transfers += count * (step.put + step.operands_after + step.c_after);
                pack += count * step.pack;
                rma += count * costs->rma[at[0]->sort][at[1]->sort][at[2]->sort];
                /* A stream's first step has no write beside it, and its last no reads. */
                step_times end = step;
                if (at[0]->is_first && at[1]->is_first && at[2]->is_first) {
                    end.put_before = 0;
                    time.head += period_of(plan, end) - period;
                }
                if (at[0]->is_last && at[1]->is_last && at[2]->is_last) {
                    end = is_alone ? end : step;
                    time.head += step.operands_after;
                    time.tail = -period_of(plan, end) + (plan->c_buffers == 2) * step.put;
                    end.operands_after = 0;
                    time.tail += period_of(plan, end);
                }
            }
    const double kernel = cores - pack - rma;
    time.bottleneck = transfers > cores ? (memory_cycles > start_cycles ? WC_BOUND_MEMORY : WC_BOUND_LATENCY)
                      : rma > wc_longer(kernel, pack) ? WC_BOUND_NETWORK
                      : pack > kernel                 ? WC_BOUND_LDS
                                                      : WC_BOUND_VECTOR;
    return time;
}

static wc_batch_time time_even_batch(const wc_batch_plan *plan)
{
    const wc_gemm_shape *shape = plan->batch->shapes;
    const wc_shape_tasks tasks = wc_plan_tasks(plan, shape);
    wc_step_costs costs;
    wc_find_step_costs(plan, shape, &tasks, &costs);
    const int64_t waves = wc_divide_up(tasks.count, plan->teams),
                  last_wave = tasks.count - (waves - 1) * plan->teams;

    /* The batch's last matrices may make short tasks, which ask less of memory. */
    const int64_t short_task = (shape->count - 1) % tasks.matrices + 1,
                  width = plan->is_interleaved ? plan->group : 1;
    const double missing =
        1 - (double)wc_divide_up(short_task, width) / (double)wc_divide_up(tasks.matrices, width);
    const double busy_teams =
        wc_longer(1, (double)last_wave - missing * (double)wc_least(tasks.slices, last_wave));
    const task_time last = time_task(plan, &costs, busy_teams, waves == 1);
    if (waves == 1 || busy_teams == plan->teams)
        return (wc_batch_time){last.head + (double)waves * last.cycles + last.tail, last.bottleneck};
    const task_time full = time_task(plan, &costs, plan->teams, false);
    /* The last wave follows the full ones' drain, or its cores are the limit and it drains on its own. */
    const double drain = wc_longer(full.head + full.tail, last.head + last.tail);
    return (wc_batch_time){(double)(waves - 1) * full.cycles + last.cycles + drain, full.bottleneck};
}

/* Cycles with every team at the memory, and with it to oneself. */
typedef struct {
    double shared, alone;
} team_load;

static team_load heavier(team_load left, team_load right)
{
    return left.alone > right.alone ? left : right;
}

/* The busiest team shares memory until the others have finished, and then goes on alone. */
static wc_batch_time time_uneven_batch(const wc_batch_plan *plan)
{
    const wc_batch *batch = plan->batch;
    int64_t task_count = 0, dealt = 0, team = 0;
    for (size_t i = 0; i < batch->shape_count; i++)
        task_count += wc_plan_tasks(plan, &batch->shapes[i]).count;
    const double busy_teams = (double)wc_least(task_count, plan->teams);
    double bound[WC_BOUND_PANEL + 1] = {0}, total = 0;
    team_load busiest = {0}, load = {0};
    for (size_t i = 0; i < batch->shape_count; i++) {
        const wc_shape_tasks tasks = wc_plan_tasks(plan, &batch->shapes[i]);
        wc_step_costs costs;
        wc_find_step_costs(plan, &batch->shapes[i], &tasks, &costs);
        const task_time shared = time_task(plan, &costs, busy_teams, false),
                        alone = time_task(plan, &costs, 1, true);
        total += (double)tasks.count * shared.cycles;
        bound[shared.bottleneck] += (double)tasks.count * shared.cycles;
        busiest = heavier(busiest, (team_load){shared.head + shared.cycles + shared.tail,
                                               alone.head + alone.cycles + alone.tail});
        for (int64_t left = batch->is_dynamic ? 0 : tasks.count; left > 0;) {
            const int64_t taken = wc_least(left, wc_static_first_task(plan, task_count, team + 1) - dealt);
            load = (team_load){load.shared + (double)taken * shared.cycles,
                               load.alone + (double)taken * alone.cycles};
            busiest = heavier(busiest, load);
            dealt += taken;
            left -= taken;
            if (left > 0) {
                team++;
                load = (team_load){0};
            }
        }
    }
    wc_batch_time time = {total / busy_teams, WC_BOUND_VECTOR};
    if (busy_teams > 1 && busiest.shared > time.cycles) {
        const double others = wc_longer(0, total - busiest.shared) / (busy_teams - 1);
        time.cycles = wc_longer(time.cycles, others + (1 - others / busiest.shared) * busiest.alone);
    }
    for (wc_bottleneck i = 0; i <= WC_BOUND_PANEL; i++)
        if (bound[i] > bound[time.bottleneck])
            time.bottleneck = i;
    return time;
}

wc_batch_time wc_plan_time(const wc_batch_plan *plan)
{
    wc_batch_time time = plan->batch->shape_count == 1 ? time_even_batch(plan) : time_uneven_batch(plan);
    if (plan->chip->launch_cycles > time.cycles)
        time.bottleneck = WC_BOUND_LAUNCH;
    time.cycles += plan->chip->launch_cycles;
    return time;
}
