/* What a calibration tells its user. */
#ifndef WC_CALIBRATE_REPORT_H
#define WC_CALIBRATE_REPORT_H

#include "base/table.h"
#include "calibrate/cross_validation.h"

/* Adds the kind's row of errors, and its part of the sections undetermined and outliers. */
wc_status wc_report_calibration(wc_table *report, const wc_sample *samples, size_t count,
                                const wc_kind_result *result, const wc_reporter *reporter, wc_error *err);

/* Warns if the rows are far from what `expected`, the device with its earlier calibration, should reach. */
wc_status wc_check_card_health(const wc_device *expected, const wc_sample *samples, size_t count,
                               const wc_reporter *reporter, wc_error *err);

#endif
