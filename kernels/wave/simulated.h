/* How a kernel of your own reaches `wavecast simulate FILE.so`. examples/kernels/transpose.cu is one. */
#ifndef WC_KERNELS_WAVE_SIMULATED_H
#define WC_KERNELS_WAVE_SIMULATED_H

#include <stdint.h>

#include "kernels/wave/kernel.h"

typedef struct wc_simulator wc_simulator;

/* After a failure these do nothing, and the simulation reports the first one. */
struct wc_simulator {
    int compute_units;
    /* The command line's `name=value`, which must lie from `least` to `most`; else `fallback`. */
    int64_t (*field)(wc_simulator *simulator, const char *name, int64_t fallback, int64_t least,
                     int64_t most);
    /* Global memory, full of random numbers. Pages cost nothing until they are written. NULL on failure. */
    void *(*allocate)(wc_simulator *simulator, size_t size_bytes);
    /* `registers` is what the GPU's compiler reports for one lane. */
    void (*launch)(wc_simulator *simulator, const wc_kernel *kernel, const int grid[3], int registers,
                   const void *params);
};

#ifdef __cplusplus
extern "C" {
#endif
/* Define this as WC_WAVE_EXPORT(wc_simulated). */
WC_WAVE_DECLARE(void, wc_simulated, (wc_simulator * simulator));
#ifdef __cplusplus
}
#endif

#endif
