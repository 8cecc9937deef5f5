#include "sim/manycore/reference.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

wc_task_numbers *wc_task_numbers_new(const wc_batch_plan *plan, const wc_task *task)
{
    const int64_t *size = task->shape->size;
    const double m = (double)size[WC_AXIS_M], n = (double)size[WC_AXIS_N], k = (double)size[WC_AXIS_K];
    const double matrices = (double)wc_round_up(task->region.matrices, plan->group);
    const double counts[] = {matrices * m * k, matrices * k * n, matrices * m * n};
    const double total = counts[0] + counts[1] + counts[2];
    wc_task_numbers *numbers = total < 1e11 ? malloc(sizeof *numbers + (size_t)total * sizeof(double)) : NULL;
    if (!numbers)
        return NULL;
    numbers->plan = plan;
    numbers->task = *task;
    uint64_t seed = (uint64_t)task->index;
    double *next = numbers->storage;
    for (wc_matrix matrix = 0; matrix < WC_MATRICES; matrix++) {
        numbers->stored[matrix] = next;
        for (size_t i = 0; i < (size_t)counts[matrix]; i++)
            *next++ = matrix == WC_MATRIX_C ? NAN : 2 * wc_random_unit(&seed) - 1;
    }
    return numbers;
}

double wc_task_numbers_error(const wc_task_numbers *numbers)
{
    const wc_batch_plan *plan = numbers->plan;
    const wc_piece *region = &numbers->task.region;
    const int64_t *size = numbers->task.shape->size, m = size[WC_AXIS_M], n = size[WC_AXIS_N],
                  k = size[WC_AXIS_K];
    const int64_t width = plan->is_interleaved ? plan->group : 1;
    const int64_t a_row = plan->batch->trans_a ? k : 1, a_depth = plan->batch->trans_a ? 1 : m;
    const int64_t b_depth = plan->batch->trans_b ? n : 1, b_column = plan->batch->trans_b ? 1 : k;
    double worst = 0, largest = 0;
    for (int64_t index = 0; index < region->matrices; index++) {
        const int64_t first = index - index % width, lane = index % width;
        const double *a = numbers->stored[WC_MATRIX_A] + first * m * k + lane;
        const double *b = numbers->stored[WC_MATRIX_B] + first * k * n + lane;
        const double *c = numbers->stored[WC_MATRIX_C] + first * m * n + lane;
        for (int64_t i = region->start[WC_AXIS_M]; i < region->start[WC_AXIS_M] + region->extent[WC_AXIS_M];
             i++)
            for (int64_t j = region->start[WC_AXIS_N];
                 j < region->start[WC_AXIS_N] + region->extent[WC_AXIS_N]; j++) {
                double expected = 0;
                for (int64_t p = 0; p < k; p++)
                    expected +=
                        a[(i * a_row + p * a_depth) * width] * b[(p * b_depth + j * b_column) * width];
                const double difference = fabs(c[(j * m + i) * width] - expected);
                if (isnan(difference))
                    return INFINITY;
                worst = wc_longer(worst, difference);
                largest = wc_longer(largest, fabs(expected));
            }
    }
    return worst / largest;
}
