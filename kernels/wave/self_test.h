/* The matrix-layout self-test: one product of small integers in each type, against plain arithmetic. */
#ifndef WC_KERNELS_WAVE_SELF_TEST_H
#define WC_KERNELS_WAVE_SELF_TEST_H

#include "kernels/wave/kernel.h"

/* Launch one workgroup with *wrong_count zero. It stays zero if the card's layouts are the assumed ones. */
typedef struct {
    int *wrong_count;
} wc_self_test_params;

#ifdef __cplusplus
extern "C" {
#endif
WC_WAVE_DECLARE(wc_kernel, wc_self_test_kernel, (void));
#ifdef __cplusplus
}
#endif

#endif
