#include "model/manycore/selector.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static wc_status read_numbers(const wc_setting *setting, double *values, size_t wanted, wc_error *err)
{
    size_t count = 0;
    const wc_status status = wc_setting_numbers(setting, values, wanted, &count, err);
    if (status || count == wanted)
        return status;
    wc_error_set(err, WC_ERR_INPUT, "%s has %zu numbers, must have %zu", setting->path, count, wanted);
    wc_setting_locate(setting, err);
    return WC_ERR_INPUT;
}

wc_status wc_selector_from_settings(const wc_settings *settings, const char *what, wc_selector *selector,
                                    wc_error *err)
{
    static const char prefix[] = "vectors.";
    const wc_setting *gamma = wc_settings_find(settings, "gamma"),
                     *offsets = wc_settings_find(settings, "offsets");
    if (!gamma || !offsets)
        return wc_fail(err, WC_ERR_INPUT, "%s: the key '%s' is missing", what, gamma ? "offsets" : "gamma");
    wc_selector made = {.vectors = calloc(settings->count, sizeof *made.vectors)};
    wc_status status = made.vectors ? read_numbers(gamma, &made.gamma, 1, err) : wc_fail_memory(err);
    if (!status)
        status = read_numbers(offsets, made.offsets, WC_SELECTOR_PAIRS, err);
    for (size_t i = 0; i < settings->count && !status; i++) {
        double numbers[WC_SELECTOR_PAIRS + WC_SELECTOR_FEATURES] = {0};
        if (strncmp(settings->items[i].path, prefix, strlen(prefix)) != 0)
            continue;
        status = read_numbers(&settings->items[i], numbers, WC_COUNT(numbers), err);
        wc_support_vector *vector = &made.vectors[made.count++];
        memcpy(vector->weights, numbers, sizeof vector->weights);
        memcpy(vector->features, numbers + WC_SELECTOR_PAIRS, sizeof vector->features);
    }
    if (!status && (!made.count || made.gamma <= 0))
        status = wc_fail(err, WC_ERR_INPUT, "%s: gamma is %g with %zu vectors; both must be above 0", what,
                         made.gamma, made.count);
    if (status)
        wc_selector_free(&made);
    else
        *selector = made;
    return status;
}

void wc_selector_free(wc_selector *selector)
{
    free(selector->vectors);
    *selector = (wc_selector){0};
}

bool wc_selector_applies(const wc_candidates *candidates)
{
    const wc_batch_plan *plan = &candidates->plans[candidates->fastest];
    const wc_batch *batch = plan->batch;
    bool applies = batch->shape_count == 1 && batch->shapes->count <= WC_SAMPLED_BATCH &&
                   plan->chip->dtype <= WC_F32 && batch->prefetches && batch->is_scheduled &&
                   !batch->is_on_chip && batch->order == WC_KEEP_AUTO;
    for (int axis = 0; axis < WC_AXES; axis++)
        applies = applies && !batch->block[axis] && batch->shapes->size[axis] >= WC_SAMPLED_SMALLEST &&
                  batch->shapes->size[axis] <= WC_SAMPLED_LARGEST;
    for (int algorithm = 0; algorithm < WC_ARRAY_ALGORITHMS; algorithm++)
        applies = applies && isfinite(candidates->times[algorithm].cycles);
    return applies;
}

void wc_selector_features(const wc_candidates *candidates, double features[WC_SELECTOR_FEATURES])
{
    const wc_batch_plan *plan = &candidates->plans[candidates->fastest];
    const wc_gemm_shape *shape = plan->batch->shapes;
    /* Scaled to about 0 to 1, and the three switches to less, as they matter less. */
    for (int axis = 0; axis < WC_AXES; axis++)
        features[axis] = log2((double)shape->size[axis]) / 10;
    features[WC_AXES] = log2((double)shape->count) / 10;
    features[WC_AXES + 1] = 0.1 * plan->batch->trans_a;
    features[WC_AXES + 2] = 0.1 * plan->batch->trans_b;
    features[WC_AXES + 3] = 0.1 * (plan->chip->dtype == WC_F64);
    /* How far each is behind the best, stretched over the few percent in which the model can be wrong. */
    for (int algorithm = 0; algorithm < WC_ARRAY_ALGORITHMS; algorithm++) {
        const double behind =
            log(candidates->times[algorithm].cycles / candidates->times[candidates->fastest].cycles);
        features[WC_SHAPE_FEATURES + algorithm] = behind / (behind + 0.05);
    }
}

wc_batched_algorithm wc_selector_pick(const wc_selector *selector,
                                      const double features[WC_SELECTOR_FEATURES])
{
    double sums[WC_SELECTOR_PAIRS] = {0};
    for (const wc_support_vector *vector = selector->vectors; vector < selector->vectors + selector->count;
         vector++) {
        double distance = 0;
        for (int i = 0; i < WC_SELECTOR_FEATURES; i++)
            distance += (features[i] - vector->features[i]) * (features[i] - vector->features[i]);
        const double likeness = exp(-selector->gamma * distance);
        for (int pair = 0; pair < WC_SELECTOR_PAIRS; pair++)
            sums[pair] += vector->weights[pair] * likeness;
    }
    int votes[WC_ARRAY_ALGORITHMS] = {0}, winner = 0;
    for (int first = 0, pair = 0; first < WC_ARRAY_ALGORITHMS; first++)
        for (int second = first + 1; second < WC_ARRAY_ALGORITHMS; second++, pair++)
            votes[sums[pair] > selector->offsets[pair] ? first : second]++;
    for (int algorithm = 1; algorithm < WC_ARRAY_ALGORITHMS; algorithm++)
        winner = votes[algorithm] > votes[winner] ? algorithm : winner;
    return (wc_batched_algorithm)winner;
}
