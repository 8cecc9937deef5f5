/* Small kernels, most of them wrong on purpose, for test_wave.c. */
#ifndef WC_TESTS_KERNELS_WAVE_PROBES_H
#define WC_TESTS_KERNELS_WAVE_PROBES_H

#include "kernels/wave/kernel.h"

enum { PROBE_THREADS = 128 };

typedef enum {
    PROBE_REVERSE, /* correct: data[i] and data[127 - i] change places through LDS */
    PROBE_READ_TOO_EARLY,
    PROBE_WRITE_TOO_EARLY,
    PROBE_LANES_WITHOUT_SYNC,
    PROBE_LANES_WITH_SYNC,
    PROBE_NEIGHBOURING_BYTES,
    PROBE_PAST_THE_END,
    PROBE_MISALIGNED,
    PROBE_HALF_A_WAVE_WAITS,
    PROBE_A_WAVE_LEAVES,
    PROBE_DIVERGENT_SHUFFLE,
    PROBE_COPY_NOT_AWAITED,
    PROBE_ODD_LANES_STORE
} probe;

typedef struct {
    probe which;
    int *data;
} probe_params;

#ifdef __cplusplus
extern "C" {
#endif
WC_WAVE_DECLARE(wc_kernel, probe_kernel, (void));
/* The row and column that a lane's slot holds of matrix 'A', 'B' or 'D'. */
WC_WAVE_DECLARE(void, probe_layout, (int element_bytes, char matrix, int lane, int slot, int at[2]));
#ifdef __cplusplus
}
#endif

#endif
