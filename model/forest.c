#include "model/forest.h"

#include <stdlib.h>

/* Trees walked side by side, so that their loads overlap. */
enum { ABREAST = 8 };

size_t wc_forest_cut_count(const wc_forest *forest)
{
    size_t count = 0;
    for (size_t feature = 0; feature < WC_FEATURE_COUNT; feature++)
        count += forest->cut_counts[feature];
    return count;
}

void wc_forest_bin(const wc_forest *forest, const float features[WC_FEATURE_COUNT],
                   uint8_t bins[WC_FEATURE_COUNT])
{
    size_t first = 0;
    for (size_t feature = 0; feature < WC_FEATURE_COUNT; feature++) {
        size_t below = first, left = forest->cut_counts[feature];
        for (; left > 1; left -= left / 2)
            below += left / 2 * (forest->cuts[below + left / 2 - 1] < features[feature]);
        bins[feature] = (uint8_t)(below - first + (left && forest->cuts[below] < features[feature]));
        first += forest->cut_counts[feature];
    }
}

static inline int64_t walk(const wc_forest *forest, const uint8_t *bins, size_t first, size_t count)
{
    const size_t width = (size_t)1 << forest->depth;
    const wc_split *splits = forest->splits + first * width;
    size_t nodes[ABREAST] = {1, 1, 1, 1, 1, 1, 1, 1};
    for (size_t level = 0; level < forest->depth; level++) {
#pragma GCC unroll 8
        for (size_t i = 0; i < count; i++) {
            const wc_split split = splits[i * width + nodes[i]];
            nodes[i] = 2 * nodes[i] + (bins[split.feature] > split.bin);
        }
    }
    int64_t sum = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        sum += forest->leaves[(first + i) * width + nodes[i] - width];
    return sum;
}

double wc_forest_predict(const wc_forest *forest, const float features[WC_FEATURE_COUNT])
{
    if (!forest->tree_count)
        return forest->offset;
    uint8_t bins[WC_FEATURE_COUNT];
    wc_forest_bin(forest, features, bins);
    int64_t sum = 0;
    size_t tree = 0;
    for (; tree + ABREAST <= forest->tree_count; tree += ABREAST)
        sum += walk(forest, bins, tree, ABREAST);
    for (; tree < forest->tree_count; tree++)
        sum += walk(forest, bins, tree, 1);
    return forest->offset + (double)sum * WC_LEAF_UNIT;
}

void wc_forest_free(wc_forest *forest)
{
    free(forest->cuts);
    free(forest->splits);
    free(forest->leaves);
    *forest = (wc_forest){0};
}
