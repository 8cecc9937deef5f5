/* The multi-class support vector machine that picks one of the array's four algorithms. libsvm trains it
 * (tools/train_selector.c); applying it is a sum, so the library itself does not link libsvm. */
#ifndef WC_MODEL_MANYCORE_SELECTOR_H
#define WC_MODEL_MANYCORE_SELECTOR_H

#include "model/manycore/analytic.h"

/* The problem's own features come first; the analytic model's opinion of each algorithm follows. */
enum { WC_SHAPE_FEATURES = 7, WC_SELECTOR_FEATURES = WC_SHAPE_FEATURES + WC_ARRAY_ALGORITHMS };
enum { WC_SELECTOR_PAIRS = WC_ARRAY_ALGORITHMS * (WC_ARRAY_ALGORITHMS - 1) / 2 };

typedef struct {
    double
        weights[WC_SELECTOR_PAIRS]; /* the pairs are (0, 1), (0, 2) ... (2, 3); above 0 favours the first */
    double features[WC_SELECTOR_FEATURES];
} wc_support_vector;

typedef struct {
    double gamma, offsets[WC_SELECTOR_PAIRS];
    wc_support_vector *vectors;
    size_t count;
} wc_selector;

wc_status wc_selector_from_settings(const wc_settings *settings, const char *what, wc_selector *selector,
                                    wc_error *err);
void wc_selector_free(wc_selector *selector);

/* The sizes that selectors are trained on. */
enum { WC_SAMPLED_SMALLEST = 4, WC_SAMPLED_LARGEST = 2048, WC_SAMPLED_BATCH = 4096 };

/* Whether a selector can speak for these candidates: they are like those that it was trained on. */
bool wc_selector_applies(const wc_candidates *candidates);
void wc_selector_features(const wc_candidates *candidates, double features[WC_SELECTOR_FEATURES]);
wc_batched_algorithm wc_selector_pick(const wc_selector *selector,
                                      const double features[WC_SELECTOR_FEATURES]);

#endif
