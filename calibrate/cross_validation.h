/* Calibrates one kind, and measures the result on layers that each fit never saw. */
#ifndef WC_CALIBRATE_CROSS_VALIDATION_H
#define WC_CALIBRATE_CROSS_VALIDATION_H

#include "calibrate/errors.h"
#include "calibrate/training.h"

typedef struct {
    wc_fit *fit; /* borrows its device and parent, as wc_train's does */
    size_t layer_count;
    wc_comparison *before, *physics, *corrected; /* a row per sample; the last two are held out */
    wc_lowering_support support[WC_MOST_LOWERINGS];
    bool keeps_physics; /* the rows did not justify moving the parameters that it started from */
} wc_kind_result;

/* Starts from the fit that `device` has for the samples' kind, if it has one. */
wc_status wc_calibrate_kind(const wc_device *device, const wc_sample *samples, size_t count,
                            const wc_xgboost *library, const wc_reporter *reporter, wc_kind_result *result,
                            wc_error *err);
void wc_kind_result_free(wc_kind_result *result);

#endif
