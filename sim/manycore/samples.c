#include "sim/manycore/samples.h"

#include <math.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "base/random.h"
#include "sim/manycore/simulate.h"

#define MOST_FLOPS 2e11 /* keeps a sample to milliseconds */

static int64_t draw_size(uint64_t *state, double least, double most)
{
    return llround(least * pow(most / least, wc_random_unit(state)));
}

wc_drawn_batch wc_draw_batch(uint64_t seed)
{
    uint64_t state = wc_random_next(&seed);
    const uint64_t bits = wc_random_next(&state);
    wc_drawn_batch drawn = {.dtype = bits & 1 ? WC_F32 : WC_F64, .trans_a = bits & 2, .trans_b = bits & 4};
    do {
        for (int axis = 0; axis < WC_AXES; axis++) {
            drawn.shape.size[axis] = draw_size(&state, WC_SAMPLED_SMALLEST, WC_SAMPLED_LARGEST);
            /* Half are round numbers, as in real workloads. */
            if (bits & 8 && drawn.shape.size[axis] > 16)
                drawn.shape.size[axis] = wc_round_up(drawn.shape.size[axis], 16);
        }
        drawn.shape.count = draw_size(&state, 1, WC_SAMPLED_BATCH);
    } while (wc_shape_flops(&drawn.shape) * (double)drawn.shape.count > MOST_FLOPS);
    return drawn;
}

wc_batch wc_drawn_as_batch(const wc_drawn_batch *drawn)
{
    wc_batch batch = wc_batch_of(&drawn->shape, 1);
    batch.trans_a = drawn->trans_a;
    batch.trans_b = drawn->trans_b;
    return batch;
}

static wc_status take_sample(const wc_device *device, wc_batch_sample *sample, wc_error *err)
{
    const wc_batch batch = wc_drawn_as_batch(&sample->drawn);
    wc_chip chip;
    wc_candidates candidates;
    wc_status status = wc_chip_from_device(device, sample->drawn.dtype, &chip, err);
    if (!status)
        status = wc_find_candidates(&chip, &batch, &candidates, err);
    if (status)
        return status;
    sample->fastest = sample->analytic_fastest = candidates.fastest;
    sample->has_features = wc_selector_applies(&candidates);
    if (sample->has_features)
        wc_selector_features(&candidates, sample->features);
    for (wc_batched_algorithm algorithm = 0; algorithm < WC_BATCHED_AUTO && !status; algorithm++) {
        wc_batch_result result = {.cycles = INFINITY};
        sample->analytic_cycles[algorithm] = candidates.times[algorithm].cycles;
        if (isfinite(candidates.times[algorithm].cycles))
            status = wc_run_batch_plan(&candidates.plans[algorithm], WC_CHECK_OFF, NULL, &result, err);
        sample->simulated_cycles[algorithm] = result.cycles;
    }
    for (wc_batched_algorithm algorithm = 0; algorithm < WC_BATCHED_AUTO; algorithm++)
        if (sample->simulated_cycles[algorithm] < sample->simulated_cycles[sample->fastest])
            sample->fastest = algorithm;
    return status;
}

typedef struct {
    const wc_device *device;
    wc_batch_sample *samples;
} sampling;

static void sample_task(void *context, size_t index)
{
    const sampling *work = context;
    work->samples[index].status = take_sample(work->device, &work->samples[index], NULL);
}

wc_status wc_sample_batches(const wc_device *device, uint64_t first_seed, size_t count,
                            wc_batch_sample **samples, wc_error *err)
{
    sampling work = {device, calloc(count, sizeof **samples)};
    if (!work.samples)
        return wc_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        work.samples[i].drawn = wc_draw_batch(first_seed + i);
    wc_parallel_for(count, sample_task, &work);
    /* A failed one runs again, this time to say why. */
    wc_status status = WC_OK;
    for (size_t i = 0; i < count && !status; i++)
        if (work.samples[i].status)
            status = take_sample(device, &work.samples[i], err);
    if (status)
        free(work.samples);
    else
        *samples = work.samples;
    return status;
}
