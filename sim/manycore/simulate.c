#include "sim/manycore/simulate.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "sim/manycore/costs.h"
#include "sim/manycore/memory.h"
#include "sim/manycore/reference.h"
#include "sim/manycore/scratchpads.h"

const char *const wc_core_state_names[WC_CORE_STATES] = {"multiply", "pack",      "dma", "rma",
                                                         "barrier",  "scheduler", "idle"};

#define MOST_CORE_STEPS 1e9        /* minutes of simulation */
#define SAMPLE_MULTIPLY_ADDS 5e7   /* what a sampled check spends, if its tasks are small enough */
#define LARGEST_SAMPLED_TASK 1.5e8 /* in multiply-adds */
#define TOLERANCE 1e-11            /* every type is computed in f64, so only the order of the sums differs */
enum { MOST_SAMPLED_TASKS = 16, QUEUED_DMAS = 16, CHECKED_AT_ONCE = WC_KEPT_STEPS };
enum { CORES_DONE, DMA_STARTED, MEMORY_SERVED, DMA_DONE, RMA_DONE };
enum { CORE_TRACK, DMA_TRACK, RMA_TRACK, TRACKS };

typedef struct {
    wc_team_program program;
    size_t next_action;
    wc_core_state state; /* WC_CORE_IDLES while it is running actions, and once it has ended */
    double state_since, ended_at;

    wc_action dmas[QUEUED_DMAS], rma;
    int64_t started_dmas, ended_dmas;
    wc_dma_cost dma_cost;
    double dma_since, rma_since;
    bool is_sending;

    wc_scratchpads *pads; /* made for its first task with numbers */
    wc_task_numbers *numbers[CHECKED_AT_ONCE];
    size_t checked_count, tracks[TRACKS];
} team;

typedef struct {
    const wc_batch_plan *plan;
    wc_timeline *timeline;
    wc_engine engine;
    wc_shared_memory memory;
    wc_task_queue queue;
    wc_kernel_cache *kernels;
    team *teams;
    int64_t check_period; /* tasks from one that carries numbers to the next; 0 for none */
    double largest_checked_task;
    bool is_out_of_memory;
    wc_batch_result result;
} simulation;

static void schedule(simulation *sim, double time, uint32_t kind, const team *target)
{
    wc_engine_schedule(&sim->engine,
                       (wc_event){time, kind, (uint32_t)(target - sim->teams), sim->memory.version});
}

static void record(simulation *sim, const team *current, int track, const char *name, double since)
{
    const double mhz = sim->plan->chip->hardware->clock_mhz;
    wc_timeline_add(sim->timeline, current->tracks[track], name, since / mhz, sim->engine.now / mhz);
}

/* Padding counts, since it is computed too. */
static double multiply_adds(const wc_batch_plan *plan, const wc_task *task)
{
    return wc_shape_flops(task->shape) / 2 * (double)wc_round_up(task->region.matrices, plan->group);
}

static wc_task_numbers *numbers_for(void *context, int index, const wc_task *task)
{
    simulation *sim = context;
    team *current = &sim->teams[index];
    if (!sim->check_period || (task->index % sim->check_period && task->index + 1 < sim->queue.task_count) ||
        multiply_adds(sim->plan, task) > sim->largest_checked_task)
        return NULL;
    if (!current->pads)
        current->pads = wc_scratchpads_new(sim->plan, sim->kernels);
    wc_task_numbers *numbers = current->pads ? wc_task_numbers_new(sim->plan, task) : NULL;
    sim->is_out_of_memory |= !numbers;
    return current->numbers[current->checked_count++ % CHECKED_AT_ONCE] = numbers;
}

static void begin_numbers(team *current, const wc_action *action)
{
    if (action->step->numbers)
        wc_scratchpads_begin(current->pads, action);
}

static void complete_numbers(simulation *sim, team *current, const wc_action *action)
{
    wc_task_numbers *numbers = action->step ? action->step->numbers : NULL;
    if (!numbers)
        return;
    wc_scratchpads_complete(current->pads, action);
    if (action->kind != WC_DO_PUT || !action->step->ends_task)
        return;
    const wc_piece *region = &numbers->task.region;
    sim->result.error = fmax(sim->result.error, wc_task_numbers_error(numbers));
    sim->result.checked_matrices +=
        region->start[WC_AXIS_M] || region->start[WC_AXIS_N] ? 0 : region->matrices;
    for (size_t i = 0; i < CHECKED_AT_ONCE; i++)
        if (current->numbers[i] == numbers)
            current->numbers[i] = NULL;
    free(numbers);
}

static void start_oldest_dma(simulation *sim, team *current)
{
    const wc_action *action = &current->dmas[current->ended_dmas % QUEUED_DMAS];
    current->dma_cost = wc_action_dma_cost(sim->plan, action);
    current->dma_since = sim->engine.now;
    sim->result.dma_bytes += current->dma_cost.bytes;
    begin_numbers(current, action);
    schedule(sim, sim->engine.now + current->dma_cost.start_cycles, DMA_STARTED, current);
}

static void queue_dma(simulation *sim, team *current, const wc_action *action)
{
    current->dmas[current->started_dmas++ % QUEUED_DMAS] = *action;
    if (sim->plan->batch->is_on_chip) {
        complete_numbers(sim, current, action);
        current->ended_dmas++;
    } else if (current->started_dmas == current->ended_dmas + 1) {
        start_oldest_dma(sim, current);
    }
}

/* Returns the state in which the action leaves the cores: WC_CORE_IDLES if they can go straight on. */
static wc_core_state perform(simulation *sim, team *current, const wc_action *action)
{
    switch (action->kind) {
    case WC_DO_GET:
    case WC_DO_PUT:
        queue_dma(sim, current, action);
        return WC_CORE_IDLES;
    case WC_DO_WAIT_DMA:
        return current->ended_dmas < action->ticket ? WC_CORE_WAITS_DMA : WC_CORE_IDLES;
    case WC_DO_WAIT_RMA:
        return current->is_sending ? WC_CORE_WAITS_RMA : WC_CORE_IDLES;
    default:
        break;
    }
    const double cycles = wc_action_cycles(sim->plan, sim->kernels, action);
    if (action->kind == WC_DO_SEND) {
        current->rma = *action;
        current->rma_since = sim->engine.now;
        current->is_sending = true;
        begin_numbers(current, action);
        schedule(sim, sim->engine.now + cycles, RMA_DONE, current);
        return WC_CORE_IDLES;
    }
    complete_numbers(sim, current, action);
    if (cycles == 0)
        return WC_CORE_IDLES;
    schedule(sim, sim->engine.now + cycles, CORES_DONE, current);
    return action->kind == WC_DO_MULTIPLY  ? WC_CORE_MULTIPLIES
           : action->kind == WC_DO_BARRIER ? WC_CORE_WAITS_BARRIER
           : action->kind == WC_DO_CLAIM   ? WC_CORE_CLAIMS
                                           : WC_CORE_PACKS;
}

/* Runs the team's program until it has to wait. */
static void resume(simulation *sim, team *current)
{
    static const char *const span_names[] = {"multiply",     "pack",    "wait for DMA",
                                             "wait for RMA", "barrier", "take a task"};
    wc_team_program *program = &current->program;
    if (current->state != WC_CORE_IDLES) {
        sim->result.state_cycles[current->state] +=
            (sim->engine.now - current->state_since) / sim->plan->teams;
        record(sim, current, CORE_TRACK, span_names[current->state], current->state_since);
    }
    current->state = WC_CORE_IDLES;
    current->state_since = current->ended_at = sim->engine.now;
    while (current->state == WC_CORE_IDLES) {
        if (current->next_action == program->action_count) {
            current->next_action = 0;
            if (!wc_team_program_advance(program) || program->failed) {
                program->action_count = 0;
                sim->is_out_of_memory |= program->failed;
                current->state =
                    current->ended_dmas < current->started_dmas ? WC_CORE_WAITS_DMA : WC_CORE_IDLES;
                return;
            }
        }
        current->state = perform(sim, current, &program->actions[current->next_action]);
        /* A wait is tried again whenever a transfer ends. */
        current->next_action += current->state != WC_CORE_WAITS_DMA && current->state != WC_CORE_WAITS_RMA;
    }
}

static void watch_memory(simulation *sim)
{
    const double end = wc_memory_next_end(&sim->memory);
    if (isfinite(end))
        schedule(sim, end, MEMORY_SERVED, sim->teams);
}

static void end_dma(simulation *sim, team *current)
{
    static const char *const get_names[] = {"get A", "get B", "get C"};
    const wc_action *action = &current->dmas[current->ended_dmas++ % QUEUED_DMAS];
    record(sim, current, DMA_TRACK, action->kind == WC_DO_PUT ? "put C" : get_names[action->matrix],
           current->dma_since);
    complete_numbers(sim, current, action);
    if (current->ended_dmas < current->started_dmas)
        start_oldest_dma(sim, current);
    if (current->state == WC_CORE_WAITS_DMA)
        resume(sim, current);
}

static void handle(simulation *sim, const wc_event *event)
{
    team *current = &sim->teams[event->target];
    const double now = sim->engine.now;
    if (event->kind == CORES_DONE) {
        resume(sim, current);
    } else if (event->kind == DMA_STARTED) {
        wc_memory_add(&sim->memory, now, event->target, current->dma_cost.memory_cycles);
        watch_memory(sim);
    } else if (event->kind == MEMORY_SERVED && event->data == sim->memory.version) {
        current = &sim->teams[wc_memory_take(&sim->memory, now)];
        const double core_end =
            current->dma_since + current->dma_cost.start_cycles + current->dma_cost.core_cycles;
        schedule(sim, fmax(now, core_end), DMA_DONE, current);
        watch_memory(sim);
    } else if (event->kind == DMA_DONE) {
        end_dma(sim, current);
    } else if (event->kind == RMA_DONE) {
        record(sim, current, RMA_TRACK, sim->plan->broadcasts ? "broadcast" : "shift", current->rma_since);
        complete_numbers(sim, current, &current->rma);
        current->is_sending = false;
        if (current->state == WC_CORE_WAITS_RMA)
            resume(sim, current);
    }
}

static void start_teams(simulation *sim)
{
    static const char *const track_names[TRACKS] = {"cores", "DMA", "RMA"};
    for (int i = 0; i < sim->plan->teams; i++) {
        team *current = &sim->teams[i];
        current->program =
            (wc_team_program){.queue = &sim->queue, .team = i, .numbers_for = numbers_for, .context = sim};
        current->state = WC_CORE_IDLES;
        char group[32], name[48];
        snprintf(group, sizeof group, "team %d", i);
        for (int track = 0; sim->timeline && track < (sim->plan->side > 1 ? TRACKS : RMA_TRACK); track++) {
            snprintf(name, sizeof name, "%s %s", group, track_names[track]);
            current->tracks[track] = wc_timeline_track(sim->timeline, group, name);
        }
        schedule(sim, sim->plan->chip->launch_cycles, CORES_DONE, current);
    }
}

static void sum_up(simulation *sim)
{
    wc_batch_result *result = &sim->result;
    double ends = 0, working = 0;
    for (int i = 0; i < sim->plan->teams; i++) {
        result->cycles = fmax(result->cycles, sim->teams[i].ended_at);
        working += sim->teams[i].program.done > 0;
        ends += sim->teams[i].program.done > 0 ? sim->teams[i].ended_at : 0;
    }
    result->tail_cycles = fmax(0, result->cycles - ends / working);
    double idle = result->cycles;
    for (int state = 0; state < WC_CORE_IDLES; state++)
        idle -= result->state_cycles[state];
    result->state_cycles[WC_CORE_IDLES] = fmax(0, idle);
    result->memory_busy_cycles = sim->memory.busy_cycles;
    result->events = sim->engine.event_count;
}

static wc_status run_events(simulation *sim, wc_check_mode check, wc_error *err)
{
    const wc_batch_plan *plan = sim->plan;
    if (sim->queue.step_count * plan->side * plan->side > MOST_CORE_STEPS)
        return wc_fail(err, WC_ERR_INPUT,
                       "the batch takes %.3g block products, and the simulator at most %.0e; 'predict gemm' "
                       "has no limit",
                       sim->queue.step_count * plan->side * plan->side, MOST_CORE_STEPS);
    const double tasks = (double)sim->queue.task_count, mean_task = wc_batch_flops(plan->batch) / 2 / tasks;
    const double samples = fmax(1, fmin(MOST_SAMPLED_TASKS, SAMPLE_MULTIPLY_ADDS / mean_task));
    sim->check_period = check == WC_CHECK_SAMPLE ? (int64_t)ceil(tasks / samples) : check == WC_CHECK_ALL;
    sim->largest_checked_task = check == WC_CHECK_ALL ? INFINITY : LARGEST_SAMPLED_TASK;

    start_teams(sim);
    for (wc_event event; !sim->is_out_of_memory && wc_engine_next(&sim->engine, &event);)
        handle(sim, &event);
    if (sim->is_out_of_memory || wc_kernel_cache_failed(sim->kernels))
        return wc_fail_memory(err);
    sum_up(sim);
    const wc_status status = wc_engine_check(&sim->memory.flows, err);
    return status ? status : wc_engine_check(&sim->engine, err);
}

static wc_status run(const wc_batch_plan *plan, wc_check_mode check, wc_timeline *timeline,
                     wc_batch_result *result, wc_error *err)
{
    simulation sim = {.plan = plan, .timeline = timeline};
    sim.kernels = wc_kernel_cache_new(plan);
    sim.teams = calloc((size_t)plan->teams, sizeof *sim.teams);
    const bool is_ready = wc_task_queue_open(plan, &sim.queue) && sim.kernels && sim.teams;
    const wc_status status = is_ready ? run_events(&sim, check, err) : wc_fail_memory(err);
    *result = sim.result;
    for (int i = 0; sim.teams && i < plan->teams; i++) {
        for (size_t j = 0; j < CHECKED_AT_ONCE; j++)
            free(sim.teams[i].numbers[j]);
        wc_scratchpads_free(sim.teams[i].pads);
        wc_team_program_free(&sim.teams[i].program);
    }
    free(sim.teams);
    wc_kernel_cache_free(sim.kernels);
    wc_task_queue_free(&sim.queue);
    wc_engine_free(&sim.memory.flows);
    wc_engine_free(&sim.engine);
    return status;
}

/* Runs the same plan with numbers on one group of matrices, cut down to a block and a ragged edge. */
static wc_status check_cut_down(const wc_batch_plan *plan, wc_batch_result *result, wc_error *err)
{
    wc_gemm_shape shape = plan->batch->shapes[0];
    shape.count = wc_least(shape.count, plan->group);
    for (int axis = 0; axis < WC_AXES; axis++)
        shape.size[axis] =
            wc_least(shape.size[axis], plan->block[axis] * plan->side + 1 + (shape.size[axis] - 1) % 16);
    wc_batch batch = *plan->batch;
    batch.shapes = &shape;
    batch.shape_count = 1;
    wc_batch_plan cut = *plan;
    cut.batch = &batch;
    cut.slices = 1;
    wc_batch_result checked;
    const wc_status status = run(&cut, WC_CHECK_ALL, NULL, &checked, err);
    result->checked_matrices = checked.checked_matrices;
    result->error = fmax(result->error, checked.error);
    result->is_check_cut = true;
    return status;
}

wc_status wc_run_batch_plan(const wc_batch_plan *plan, wc_check_mode check, wc_timeline *timeline,
                            wc_batch_result *result, wc_error *err)
{
    wc_batch_result outcome;
    wc_status status = wc_plan_check_fit(plan, err);
    if (!status)
        status = run(plan, check, timeline, &outcome, err);
    if (!status && check == WC_CHECK_SAMPLE && !outcome.checked_matrices)
        status = check_cut_down(plan, &outcome, err);
    if (!status && outcome.error > TOLERANCE)
        status =
            wc_fail(err, WC_ERR_SYSTEM, "algorithm %s computed a C that differs from the reference by %g",
                    wc_batched_algorithm_names[plan->algorithm], outcome.error);
    if (!status)
        *result = outcome;
    return status;
}
