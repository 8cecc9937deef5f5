/* Random operands for a batch in both layouts, the check of a result, and timing on the host. */
#ifndef WC_KERNELS_LANES_TRIAL_H
#define WC_KERNELS_LANES_TRIAL_H

#include "kernels/lanes/lanes.h"

typedef struct {
    wc_lanes_gemm gemm;
    char *strided[3], *interleaved[3]; /* A, B and C */
    size_t matrix_bytes[3];
    char *storage;
} wc_lanes_trial;

wc_status wc_lanes_trial_open(const wc_lanes_gemm *gemm, wc_lanes_trial *trial, wc_error *err);
void wc_lanes_trial_free(wc_lanes_trial *trial);

/* Multiplies the interleaved operands; the strided ones. */
typedef wc_status wc_lanes_method(wc_lanes_trial *trial, void *context, wc_error *err);
wc_lanes_method wc_lanes_run_interleaved, wc_lanes_run_strided;

/* Runs the method on a C of NaN, and fails, naming `what`, unless it matches a plain GEMM in f64. */
wc_status wc_lanes_trial_check(wc_lanes_trial *trial, wc_lanes_method *method, void *context,
                               const char *what, wc_error *err);
/* The least of many short runs, which leaves out other programs' turns on the core. Caches stay warm. */
wc_status wc_lanes_trial_time_us(wc_lanes_trial *trial, wc_lanes_method *method, void *context,
                                 double *time_us, wc_error *err);

/* The core's clock during vector work, from a chain of multiplications. 0 for the portable code. */
double wc_lanes_clock_mhz(wc_lanes_trial *trial);

#endif
