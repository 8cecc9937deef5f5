#include <stdlib.h>
#include <string.h>

#include "kernels/lanes/trial.h"
#include "kernels/measure/session.h"
#include "tests/support/test.h"

extern const wc_measure_module wc_measure_batched;

static void every_instruction_set_matches_the_reference(void)
{
    wc_error err;
    wc_session session = {.report = tmpfile()};
    CU_ASSERT_FATAL(session.report != NULL);
    CHECK_OK(wc_measure_batched.check(&session, &err), &err);
    fclose(session.report);
}

static wc_status run_all_but_the_last(wc_lanes_trial *trial, void *context, wc_error *err)
{
    wc_lanes_trial shorter = *trial;
    shorter.gemm.batch--;
    return wc_lanes_run_strided(&shorter, context, err);
}

static void a_streamed_batch_is_right_and_an_unwritten_matrix_is_caught(void)
{
    const wc_lanes_gemm gemm = {wc_isa_best(), 8, 5, 7, 3, .threads = 2, .trans_b = true, .batch = 5001};
    wc_error err;
    wc_lanes_trial trial;
    CU_ASSERT_FATAL(CHECK_OK(wc_lanes_trial_open(&gemm, &trial, &err), &err));
    CHECK_OK(wc_lanes_trial_check(&trial, wc_lanes_run_interleaved, NULL, "lanes", &err), &err);
    CHECK_OK(wc_lanes_trial_check(&trial, wc_lanes_run_strided, NULL, "converted", &err), &err);
    CU_ASSERT_EQUAL(wc_lanes_trial_check(&trial, run_all_but_the_last, NULL, "short", &err), WC_ERR_SYSTEM);
    CHECK_CONTAINS(err.message, "matrix 5001 of 5001");
    wc_lanes_trial_free(&trial);
}

/* The arrays are exact, so that a sanitizer sees any access past the last matrix. */
static void conversion_stays_within_the_batch(void)
{
    for (wc_isa isa = 0; isa < WC_ISA_COUNT && wc_isa_is_supported(isa); isa++)
        for (size_t elements = 1; elements <= 18; elements++)
            for (size_t batch = 1; batch <= 50; batch += elements % 2 ? 1 : 7) {
                const wc_lanes_gemm gemm = {.isa = isa, .element_bytes = sizeof(float), .batch = batch};
                const size_t lanes = (size_t)wc_isa_lanes(isa, sizeof(float)), count = batch * elements;
                float *original = malloc(count * sizeof(float)), *back = malloc(count * sizeof(float));
                float *interleaved = malloc((batch + lanes - 1) / lanes * lanes * elements * sizeof(float));
                for (size_t i = 0; i < count; i++)
                    original[i] = (float)i;
                wc_lanes_interleave(&gemm, elements, original, interleaved);
                wc_lanes_separate(&gemm, elements, interleaved, back);
                const size_t last = batch - 1;
                CU_ASSERT_EQUAL(interleaved[(last / lanes * elements + elements - 1) * lanes + last % lanes],
                                count - 1);
                CU_ASSERT_EQUAL(memcmp(original, back, count * sizeof(float)), 0);
                free(original);
                free(back);
                free(interleaved);
            }
}

WC_TEST_MAIN(WC_TEST(every_instruction_set_matches_the_reference),
             WC_TEST(a_streamed_batch_is_right_and_an_unwritten_matrix_is_caught),
             WC_TEST(conversion_stays_within_the_batch))
