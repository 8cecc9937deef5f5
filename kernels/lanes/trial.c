#include "kernels/lanes/trial.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/random.h"

enum { A, B, C, MATRICES };
enum { ALIGNMENT = 64, CHECKED_MATRICES = 512, LEAST_RUNS = 2 };
#define RUN_US 100.0
#define TIMING_US 4000.0

static double element_at(const char *elements, size_t index, int element_bytes)
{
    return element_bytes == sizeof(double) ? ((const double *)elements)[index]
                                           : ((const float *)elements)[index];
}

wc_status wc_lanes_trial_open(const wc_lanes_gemm *gemm, wc_lanes_trial *trial, wc_error *err)
{
    const size_t m = (size_t)gemm->m, n = (size_t)gemm->n, k = (size_t)gemm->k,
                 elements[] = {m * k, k * n, m * n};
    const size_t lanes = (size_t)wc_isa_lanes(gemm->isa, gemm->element_bytes),
                 room = (gemm->batch + lanes - 1) / lanes * lanes;
    size_t offsets[MATRICES + 1] = {0};
    *trial = (wc_lanes_trial){.gemm = *gemm};
    for (int i = 0; i < MATRICES; i++) {
        trial->matrix_bytes[i] = elements[i] * (size_t)gemm->element_bytes;
        offsets[i + 1] = offsets[i] + (room * trial->matrix_bytes[i] + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    }
    trial->storage = aligned_alloc(ALIGNMENT, 2 * offsets[MATRICES]);
    if (!trial->storage)
        return wc_fail_memory(err);
    uint64_t seed = gemm->batch;
    for (int i = 0; i < MATRICES; i++) {
        trial->strided[i] = trial->storage + offsets[i];
        trial->interleaved[i] = trial->strided[i] + offsets[MATRICES];
        for (size_t at = 0; i != C && at < gemm->batch * elements[i]; at++)
            if (gemm->element_bytes == sizeof(double))
                ((double *)trial->strided[i])[at] = 2 * wc_random_unit(&seed) - 1;
            else
                ((float *)trial->strided[i])[at] = (float)(2 * wc_random_unit(&seed) - 1);
        if (i != C)
            wc_lanes_interleave(gemm, elements[i], trial->strided[i], trial->interleaved[i]);
    }
    return WC_OK;
}

void wc_lanes_trial_free(wc_lanes_trial *trial)
{
    free(trial->storage);
    trial->storage = NULL;
}

wc_status wc_lanes_run_interleaved(wc_lanes_trial *trial, void *context, wc_error *err)
{
    (void)context;
    (void)err;
    wc_lanes_multiply(&trial->gemm, trial->interleaved[A], trial->interleaved[B], trial->interleaved[C]);
    return WC_OK;
}

wc_status wc_lanes_run_strided(wc_lanes_trial *trial, void *context, wc_error *err)
{
    (void)context;
    return wc_lanes_multiply_strided(&trial->gemm, trial->strided[A], trial->strided[B], trial->strided[C],
                                     err);
}

static bool matrix_matches(const wc_lanes_trial *trial, size_t index)
{
    const wc_lanes_gemm *gemm = &trial->gemm;
    const size_t m = (size_t)gemm->m, n = (size_t)gemm->n, k = (size_t)gemm->k;
    const int bytes = gemm->element_bytes;
    const double tolerance = (bytes == sizeof(double) ? 1e-15 : 5e-7) * (double)(k + 1);
    for (size_t j = 0; j < n; j++)
        for (size_t i = 0; i < m; i++) {
            double sum = 0, magnitude = 0;
            for (size_t p = 0; p < k; p++) {
                const double term =
                    element_at(trial->strided[A], index * m * k + (gemm->trans_a ? i * k + p : p * m + i),
                               bytes) *
                    element_at(trial->strided[B], index * k * n + (gemm->trans_b ? p * n + j : j * k + p),
                               bytes);
                sum += term;
                magnitude += fabs(term);
            }
            if (!(fabs(element_at(trial->strided[C], index * m * n + j * m + i, bytes) - sum) <=
                  tolerance * magnitude))
                return false;
        }
    return true;
}

wc_status wc_lanes_trial_check(wc_lanes_trial *trial, wc_lanes_method *method, void *context,
                               const char *what, wc_error *err)
{
    const wc_lanes_gemm *gemm = &trial->gemm;
    const size_t lanes = (size_t)wc_isa_lanes(gemm->isa, gemm->element_bytes);
    memset(trial->strided[C], 0xff, gemm->batch * trial->matrix_bytes[C]);
    memset(trial->interleaved[C], 0xff, (gemm->batch + lanes - 1) / lanes * lanes * trial->matrix_bytes[C]);
    const wc_status status = method(trial, context, err);
    if (status)
        return status;
    if (method == wc_lanes_run_interleaved)
        wc_lanes_separate(gemm, (size_t)gemm->m * (size_t)gemm->n, trial->interleaved[C], trial->strided[C]);
    /* From the last, whose group may be part-filled, in odd steps that reach every lane. */
    const size_t step = gemm->batch / CHECKED_MATRICES | 1;
    for (size_t back = 0; back < gemm->batch; back += step)
        if (!matrix_matches(trial, gemm->batch - 1 - back))
            return wc_fail(err, WC_ERR_SYSTEM,
                           "%s (%s, f%d, m=%d n=%d k=%d): matrix %zu of %zu differs from the reference", what,
                           wc_isa_names[gemm->isa], 8 * gemm->element_bytes, gemm->m, gemm->n, gemm->k,
                           gemm->batch - back, gemm->batch);
    return WC_OK;
}

static double now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

wc_status wc_lanes_trial_time_us(wc_lanes_trial *trial, wc_lanes_method *method, void *context,
                                 double *time_us, wc_error *err)
{
    const double began = now_us();
    double least = INFINITY;
    wc_status status = WC_OK;
    for (int calls = 1, runs = 0; !status && (runs < LEAST_RUNS || now_us() - began < TIMING_US);) {
        const double start = now_us();
        for (int call = 0; call < calls && !status; call++)
            status = method(trial, context, err);
        const double run_us = now_us() - start;
        if (run_us < RUN_US) {
            calls *= 2;
            continue;
        }
        least = fmin(least, run_us / calls);
        runs++;
    }
    *time_us = least;
    return status;
}

#if defined(__x86_64__)
enum { CHAIN = 20000, MULTIPLY_CYCLES = 3 }; /* a dependent IMUL takes three cycles on every recent x86 */

/* Wide FMAs can lower the clock, so some run beside the chain, too few to hold it up. */
#define CHAIN_BESIDE(vector)                                                                                 \
    uint64_t value = 3, trips = CHAIN / 2;                                                                   \
    __asm__ volatile("vzeroall\n1: imul %0, %0\n imul %0, %0\n"                                              \
                     ".irp sum, 1, 2, 3, 4, 5\n vfmadd231pd %%" vector "0, %%" vector "0, %%" vector         \
                     "\\sum\n.endr\n"                                                                        \
                     "dec %1\n jnz 1b\n vzeroupper"                                                          \
                     : "+r"(value), "+r"(trips)                                                              \
                     :                                                                                       \
                     : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                       "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")

static void run_chain(wc_isa isa)
{
    if (isa == WC_ISA_AVX512) {
        CHAIN_BESIDE("zmm");
    } else {
        CHAIN_BESIDE("ymm");
    }
}
#endif

double wc_lanes_clock_mhz(wc_lanes_trial *trial)
{
    double best_mhz = 0;
#if defined(__x86_64__)
    enum { RUNS = 50 };
    for (int run = 0; run < RUNS && trial->gemm.isa != WC_ISA_PORTABLE; run++) {
        for (const double start = now_us(); now_us() - start < RUN_US / 2;)
            wc_lanes_run_interleaved(trial, NULL, NULL);
        const double start = now_us();
        run_chain(trial->gemm.isa);
        best_mhz = fmax(best_mhz, CHAIN * MULTIPLY_CYCLES / (now_us() - start));
    }
#else
    (void)trial;
#endif
    return best_mhz;
}
