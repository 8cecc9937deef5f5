/* The pipeline model against real hardware: the batch-as-vector kernel's rate in L1, predicted and measured.
 */
#include <math.h>
#include <stdio.h>

#include "kernels/lanes/tiles.h"
#include "kernels/lanes/trial.h"
#include "sim/manycore/microkernel.h"

enum { FOOTPRINT_BYTES = 24 * 1024, RENAMED_TILES = 5, ATTEMPTS = 20 };

/* The usual figures for Zen 3, Zen 4 (512 bits in two halves) and Golden Cove; none is fitted. */
static wc_pipeline host_pipeline(wc_isa isa)
{
    wc_pipeline pipeline = {.issue_slots = 6,
                            .fma_slots = 2,
                            .other_slots = 6,
                            .memory_slots = 3,
                            .load_slots = 2,
                            .store_slots = 1,
                            .shuffle_slots = 1,
                            .splat_bytes_per_cycle = 8,
                            .registers = 32,
                            .fma_cycles = 4,
                            .load_cycles = 8};
#if defined(__x86_64__)
    if (__builtin_cpu_is("amd") && isa == WC_ISA_AVX512)
        pipeline.fma_slots = pipeline.load_slots = 1;
    if (__builtin_cpu_is("intel") && isa == WC_ISA_AVX2) {
        pipeline.load_slots = 3;
        pipeline.store_slots = 2;
        pipeline.memory_slots = 5;
    }
#endif
    (void)isa;
    return pipeline;
}

/* An out-of-order core renames registers and issues the oldest instruction that is ready, which is what the
 * list scheduler does if each of a few tiles in a row has registers of its own. */
static double predict_cycles(const wc_lanes_gemm *gemm, int groups)
{
    const wc_pipeline pipeline = host_pipeline(gemm->isa);
    wc_code code = {0};
    wc_microkernel kernel = {.depth = gemm->k};
    for (int j = 0, made = 0; j < gemm->n; j += kernel.tile.columns) {
        kernel.tile.columns = wc_lanes_next_extent(gemm->n - j, wc_lanes_tile_columns(gemm->isa));
        for (int i = 0; i < gemm->m; i += kernel.tile.rows) {
            kernel.tile.rows = wc_lanes_next_extent(gemm->m - i, WC_LANES_TILE_ROWS);
            for (int group = 0; group < groups; group++) {
                wc_microkernel_generate(&pipeline, kernel, made++ % RENAMED_TILES * (int)pipeline.registers,
                                        &code);
                /* The loop over groups moves three pointers, and one over k takes a trip a step. */
                const int counted = gemm->k / WC_STEPS_PER_TRIP * WC_INTEGERS_PER_TRIP;
                const int needed =
                    4 + (wc_lanes_is_unrolled(gemm) ? 0 : WC_INTEGERS_PER_TRIP * (gemm->k - 1));
                for (int extra = counted; extra < needed; extra++)
                    wc_code_add(&code, (wc_instruction){.opcode = WC_OP_INTEGER});
            }
        }
    }
    wc_pipeline_schedule(&pipeline, gemm->element_bytes, &code);
    const double cycles = code.failed ? NAN : wc_pipeline_cycles(&pipeline, gemm->element_bytes, &code);
    wc_code_free(&code);
    return cycles;
}

typedef struct {
    wc_lanes_gemm gemm;
    int groups;
    double time_us, mhz; /* of the fastest attempt */
} shape_case;

static shape_case case_of(wc_isa isa, int element_bytes, const int size[3])
{
    const int lanes = wc_isa_lanes(isa, element_bytes), m = size[0], n = size[1], k = size[2];
    const int groups = FOOTPRINT_BYTES / ((m * k + k * n + m * n) * lanes * element_bytes);
    const wc_lanes_gemm gemm = {
        isa, element_bytes, m, n, k, .threads = 1, .batch = (size_t)groups * (size_t)lanes};
    return (shape_case){gemm, groups, INFINITY, 0};
}

static wc_status attempt(shape_case *shape, wc_error *err)
{
    wc_lanes_trial trial;
    double time_us = INFINITY;
    wc_status status = wc_lanes_trial_open(&shape->gemm, &trial, err);
    if (!status)
        status = wc_lanes_trial_check(&trial, wc_lanes_run_interleaved, NULL, "lanes", err);
    if (!status)
        status = wc_lanes_trial_time_us(&trial, wc_lanes_run_interleaved, NULL, &time_us, err);
    if (time_us < shape->time_us) {
        shape->time_us = time_us;
        shape->mhz = wc_lanes_clock_mhz(&trial);
    }
    wc_lanes_trial_free(&trial);
    return status;
}

static double report(const shape_case *shape)
{
    const wc_lanes_gemm *gemm = &shape->gemm;
    const double flops = 2.0 * gemm->m * gemm->n * gemm->k * (double)gemm->batch;
    const double measured = 1e-3 * flops / shape->time_us;
    const double predicted = 1e-3 * flops * shape->mhz / predict_cycles(gemm, shape->groups);
    printf("  f%d %d x %d x %d at %4.0f MHz: measured %6.1f, predicted %6.1f GFLOP/s (%+.0f%%)\n",
           8 * gemm->element_bytes, gemm->m, gemm->n, gemm->k, shape->mhz, measured, predicted,
           100 * (predicted / measured - 1));
    return fabs(predicted / measured - 1);
}

int main(void)
{
    static const int sizes[][3] = {{2, 2, 2}, {3, 3, 3}, {4, 4, 4}, {5, 5, 5}, {6, 6, 6},
                                   {7, 7, 7}, {8, 8, 8}, {3, 5, 7}, {8, 4, 6}, {6, 7, 3}};
    enum { CASES = 2 * WC_COUNT(sizes) };
    for (wc_isa isa = WC_ISA_AVX2; isa < WC_ISA_COUNT && wc_isa_is_supported(isa); isa++) {
        shape_case cases[CASES];
        for (size_t i = 0; i < CASES; i++)
            cases[i] = case_of(isa, i < WC_COUNT(sizes) ? 8 : 4, sizes[i % WC_COUNT(sizes)]);
        /* A shape's attempts lie far apart, so that one may find the core's other hardware thread idle. */
        wc_error err;
        for (size_t i = 0; i < (size_t)ATTEMPTS * CASES; i++)
            if (attempt(&cases[i % CASES], &err)) {
                fprintf(stderr, "%s\n", err.message);
                return 1;
            }
        printf("batch-as-vector in L1 with %s, against the pipeline model (needs a core to itself)\n",
               wc_isa_names[isa]);
        double sum = 0, worst = 0;
        for (size_t i = 0; i < CASES; i++) {
            const double error = report(&cases[i]);
            sum += error;
            worst = fmax(worst, error);
        }
        printf("  mean error %.1f%% (limit 20%%), largest %.1f%%\n", 100 * sum / CASES, 100 * worst);
    }
    return 0;
}
