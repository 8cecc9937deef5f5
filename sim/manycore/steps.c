#include "sim/manycore/steps.h"

#include <stdlib.h>

typedef struct wc_queued_shape {
    const wc_gemm_shape *shape;
    wc_shape_tasks tasks;
    int64_t first_task;
} queued_shape;

static int by_falling_cost(const void *left_shape, const void *right_shape)
{
    const wc_gemm_shape *left = ((const queued_shape *)left_shape)->shape;
    const wc_gemm_shape *right = ((const queued_shape *)right_shape)->shape;
    const double difference = wc_shape_flops(right) - wc_shape_flops(left);
    return difference != 0 ? (difference > 0) - (difference < 0) : (left > right) - (left < right);
}

bool wc_task_queue_open(const wc_batch_plan *plan, wc_task_queue *queue)
{
    const wc_batch *batch = plan->batch;
    *queue = (wc_task_queue){
        .plan = plan, .shapes = calloc(batch->shape_count, sizeof(queued_shape)), .counter = plan->teams};
    if (!queue->shapes)
        return false;
    for (size_t i = 0; i < batch->shape_count; i++)
        queue->shapes[i] = (queued_shape){&batch->shapes[i], wc_plan_tasks(plan, &batch->shapes[i]), 0};
    if (batch->is_dynamic)
        qsort(queue->shapes, batch->shape_count, sizeof(queued_shape), by_falling_cost);
    for (size_t i = 0; i < batch->shape_count; i++) {
        queued_shape *queued = &queue->shapes[i];
        queued->first_task = queue->task_count;
        queue->task_count += queued->tasks.count;
        double steps = (double)queued->tasks.count;
        for (int axis = 0; axis < WC_AXES; axis++)
            steps *= (double)wc_divide_up(queued->tasks.size[axis], plan->block[axis] * plan->side);
        queue->step_count += steps;
    }
    return true;
}

void wc_task_queue_free(wc_task_queue *queue)
{
    free(queue->shapes);
    queue->shapes = NULL;
}

wc_task wc_task_at(const wc_task_queue *queue, int64_t index)
{
    size_t low = 0, high = queue->plan->batch->shape_count - 1;
    while (low < high) {
        const size_t middle = (low + high + 1) / 2;
        if (queue->shapes[middle].first_task <= index)
            low = middle;
        else
            high = middle - 1;
    }
    const queued_shape *queued = &queue->shapes[low];
    const wc_shape_tasks *tasks = &queued->tasks;
    const int64_t within = index - queued->first_task;
    wc_task task = {.index = index, .shape = queued->shape, .step_count = 1};
    task.region.first_matrix = within / tasks->slices * tasks->matrices;
    task.region.matrices = wc_least(tasks->matrices, task.shape->count - task.region.first_matrix);
    task.region.start[tasks->sliced_axis] = within % tasks->slices * tasks->size[tasks->sliced_axis];
    for (int axis = 0; axis < WC_AXES; axis++) {
        task.region.extent[axis] =
            wc_least(tasks->size[axis], task.shape->size[axis] - task.region.start[axis]);
        task.blocks[axis] =
            wc_divide_up(task.region.extent[axis], queue->plan->block[axis] * queue->plan->side);
        task.step_count *= task.blocks[axis];
    }
    return task;
}

bool wc_task_claim(wc_task_queue *queue, int team, int64_t taken, wc_task *task)
{
    int64_t index, end = queue->task_count;
    if (queue->plan->batch->is_dynamic) {
        /* First tasks are dealt out, or the first team to prefetch would take the two costliest. */
        index = taken ? queue->counter++ : team;
    } else {
        index = wc_static_first_task(queue->plan, queue->task_count, team) + taken;
        end = wc_static_first_task(queue->plan, queue->task_count, team + 1);
    }
    if (index >= end)
        return false;
    *task = wc_task_at(queue, index);
    return true;
}

static void locate_step(const wc_batch_plan *plan, const wc_task *task, int64_t index,
                        int64_t position[WC_AXES])
{
    for (int loop = 0; loop < WC_AXES; loop++) {
        const int axis = wc_loop_axes[plan->order][loop];
        position[axis] = index % task->blocks[axis];
        index /= task->blocks[axis];
    }
}

static bool share_block(const wc_batch *batch, wc_matrix matrix, const int64_t *left, const int64_t *right)
{
    const int inner = wc_stored_axis(batch, matrix, 0), outer = wc_stored_axis(batch, matrix, 1);
    return left[inner] == right[inner] && left[outer] == right[outer];
}

wc_step wc_task_step(const wc_batch_plan *plan, const wc_task *task, int64_t index)
{
    int64_t before[WC_AXES] = {-1, -1, -1}, at[WC_AXES], after[WC_AXES] = {-1, -1, -1};
    wc_step step = {.shape = task->shape, .block = task->region, .ends_task = index + 1 == task->step_count};
    locate_step(plan, task, index, at);
    if (index > 0)
        locate_step(plan, task, index - 1, before);
    if (!step.ends_task)
        locate_step(plan, task, index + 1, after);
    for (int axis = 0; axis < WC_AXES; axis++) {
        const int64_t whole = plan->block[axis] * plan->side;
        step.block.start[axis] += at[axis] * whole;
        step.block.extent[axis] = wc_least(whole, task->region.extent[axis] - at[axis] * whole);
        step.share[axis] = wc_plan_share(plan, axis, step.block.extent[axis]);
    }
    for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++)
        step.is_new[matrix] = !share_block(plan->batch, matrix, before, at);
    step.stores_c = !share_block(plan->batch, WC_MATRIX_C, at, after);
    step.rounds = wc_plan_rounds(plan, step.block.extent[WC_AXIS_K]);
    return step;
}

wc_piece wc_step_piece(const wc_step *step, int row, int column, int k_position)
{
    const int position[WC_AXES] = {row, column, k_position};
    wc_piece piece = step->block;
    for (int axis = 0; axis < WC_AXES; axis++) {
        const int64_t skipped = wc_least(position[axis] * step->share[axis], step->block.extent[axis]);
        piece.start[axis] += skipped;
        piece.extent[axis] = wc_least(step->share[axis], step->block.extent[axis] - skipped);
    }
    return piece;
}

int wc_fetched_position(const wc_batch_plan *plan, wc_matrix matrix, int row, int column)
{
    if (plan->broadcasts)
        return matrix == WC_MATRIX_A ? column : row;
    return wc_round_position(plan, row, column, 0);
}

int wc_round_position(const wc_batch_plan *plan, int row, int column, int round)
{
    return plan->broadcasts ? round : (row + column + round) % plan->side;
}
