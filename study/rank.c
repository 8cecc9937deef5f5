#include "study/rank.h"

#include <stdlib.h>
#include <string.h>

static int by_time(const void *a, const void *b)
{
    const wc_candidate *left = a, *right = b;
    if (left->estimate.time_us != right->estimate.time_us)
        return left->estimate.time_us < right->estimate.time_us ? -1 : 1;
    return strcmp(left->config, right->config);
}

wc_status wc_rank_candidates(const wc_device *device, const wc_problem *problem, wc_estimate_mode mode,
                             wc_candidate *candidates, size_t *count, wc_error *err)
{
    size_t field = 0, kept = 0;
    while (problem->kind->fields[field].name && strcmp(problem->kind->fields[field].name, "config") != 0)
        field++;
    if (!problem->kind->fields[field].name)
        return wc_fail(err, WC_ERR_INPUT, "%s has no configurations to rank", problem->kind->name);
    wc_error_set(err, WC_ERR_INPUT, "no configuration of this %s fits %s", problem->kind->name,
                 device->hardware.name);
    for (size_t i = 0; i < *count; i++) {
        wc_problem configured = *problem;
        if (!wc_problem_parse_field(&configured, field, candidates[i].config, err) &&
            !wc_estimate_problem(device, &configured, mode, &candidates[i].estimate, err))
            candidates[kept++] = candidates[i];
    }
    if (!kept)
        return WC_ERR_INPUT;
    qsort(candidates, kept, sizeof *candidates, by_time);
    *count = kept;
    return WC_OK;
}
