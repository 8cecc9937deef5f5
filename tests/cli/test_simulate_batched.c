#include "tests/support/test.h"

#define SHENWEI "simulate batched --device sw26010pro dtype=f64 "
#define DSP "simulate batched --device ft-m7032 dtype=f64 "

static double number(const wc_table *rows, const char *column)
{
    return wc_table_get_number(rows, 0, column);
}

static void each_algorithm_wins_somewhere(void)
{
    static const char *const cases[][2] = {{"m=16 n=16 k=16 batch=1000", "cpe"},
                                           {"m=192 n=192 k=192 batch=16", "cluster"},
                                           {"m=256 n=256 k=256 batch=1000", "four_clusters"},
                                           {"m=2048 n=2048 k=2048", "core_group"}};
    for (size_t i = 0; i < WC_COUNT(cases); i++) {
        const wc_table *rows = wc_test_rows(SHENWEI "check=off %s", cases[i][0]);
        CU_ASSERT_STRING_EQUAL(wc_table_get(rows, 0, "algorithm"), cases[i][1]);
        CHECK_CONTAINS(wc_table_get(rows, 0, "chosen_by"), "svm");
    }
    const wc_table *changed =
        wc_test_rows(SHENWEI "check=off %s --set memory.bandwidth_gb_s=500", cases[1][0]);
    CHECK_CONTAINS(wc_table_get(changed, 0, "chosen_by"), "model");
}

static void each_technique_pays_and_predict_agrees(void)
{
    static const char large[] = "m=2048 n=2048 k=2048";
    const wc_table *all = wc_test_rows(SHENWEI "check=off %s", large);
    const double time_us = number(all, "simulated_us");
    CHECK_BETWEEN(number(all, "peak_fraction"), 0.7, 1);
    CHECK_BETWEEN(number(wc_test_rows(SHENWEI "check=off %s prefetch=off", large), "simulated_us") / time_us,
                  1.2, 3);
    CHECK_BETWEEN(number(wc_test_rows(SHENWEI "check=off %s schedule=off", large), "simulated_us") / time_us,
                  1.5, 8);
    const wc_table *predicted = wc_test_rows("predict gemm --device sw26010pro dtype=f64 %s", large);
    CHECK_NEAR(number(predicted, "predicted_us"), number(all, "analytic_us"), 1e-6);
    CHECK_NEAR(number(predicted, "predicted_us"), time_us, 0.05);
    CHECK_CONTAINS(wc_table_get(predicted, 0, "evidence"), "datasheet");
    CHECK_BETWEEN(
        number(wc_test_rows("predict gemm --device sw26010pro-chip dtype=f64 %s", large), "predicted_us"),
        time_us / 6, time_us / 2);
}

static void a_convolution_costs_its_gemm_and_a_pass(void)
{
    const double gemm_us =
        number(wc_test_rows("predict gemm --device ft-m7032 m=64 n=3136 k=576"), "predicted_us");
    CHECK_BETWEEN(
        number(wc_test_rows("predict conv --device ft-m7032 n=1 c=64 h=56 k=64 r=3 pad=1"), "predicted_us"),
        1.2 * gemm_us, 4 * gemm_us);
    CHECK_NEAR(number(wc_test_rows("predict conv --device ft-m7032 n=1 c=576 h=56 k=64 r=1"), "predicted_us"),
               gemm_us, 1e-6);
}

static void dynamic_scheduling_removes_the_tail(void)
{
    const wc_table *fixed = wc_test_rows(
        SHENWEI "sizes=examples/skewed_batch.csv algorithm=four_clusters check=off scheduler=static");
    const wc_table *dynamic =
        wc_test_rows(SHENWEI "sizes=examples/skewed_batch.csv algorithm=four_clusters check=off");
    CU_ASSERT_EQUAL(number(dynamic, "batch"), 400);
    CHECK_BETWEEN(number(dynamic, "tail_us"), 0, number(fixed, "tail_us") / 10);
    CHECK_BETWEEN(number(dynamic, "simulated_us"), 0, number(fixed, "simulated_us"));
}

static void small_matrices_from_memory_are_bound_by_it(void)
{
    static const char small[] = "m=8 n=8 k=8 batch=20000 algorithm=mtsmm";
    const wc_table *far = wc_test_rows(DSP "%s", small),
                   *near = wc_test_rows(DSP "%s resident=on_chip", small);
    CHECK_CONTAINS(wc_table_get(far, 0, "bottleneck"), "memory");
    CHECK_BETWEEN(number(far, "dma_gb_s"), 0.75 * 42.6, 42.6);
    CHECK_BETWEEN(number(far, "pack_cycles"), 1, number(far, "cycles"));
    CHECK_BETWEEN(number(near, "peak_fraction"), 0.5, 1);
    CHECK_BETWEEN(number(near, "speedup"), 2, 16);
    CHECK_BETWEEN(number(near, "checked_matrices"), 16, 20000);
    CHECK_BETWEEN(number(wc_test_rows(DSP "%s resident=on_chip layout=strided", small), "simulated_us"),
                  2 * number(near, "simulated_us"), number(far, "simulated_us"));
}

static void a_large_matrix_is_checked_cut_down(void)
{
    const wc_test_run run =
        wc_test_wavecast(DSP "m=3000 n=3001 k=1000 block_m=64 block_n=64 block_k=32 algorithm=per_matrix");
    CU_ASSERT_EQUAL(run.exit_status, 0);
    CHECK_CONTAINS(run.err, "cut down");
}

static void bad_requests_are_refused(void)
{
    static const char too_large[] = "m=512 n=512 k=512 algorithm=cpe block_m=256 block_n=256 block_k=64";
    CHECK_REFUSED("needs 1048576 bytes", SHENWEI "%s", too_large);
    CHECK_REFUSED("holds 262144 bytes", SHENWEI "%s", too_large);
    CHECK_REFUSED("scalar scratchpad holds 65536",
                  DSP "m=64 n=512 k=512 algorithm=per_matrix block_m=16 block_n=128 block_k=128");
    CHECK_REFUSED("holds 786432 bytes", DSP "m=64 n=64 k=64 batch=16 algorithm=mtsmm resident=on_chip");
    CHECK_REFUSED("takes mtsmm, per_matrix", DSP "m=8 n=8 k=8 algorithm=cpe");
    CHECK_REFUSED("only mtsmm can", SHENWEI "m=8 n=8 k=8 layout=interleaved");
    CHECK_REFUSED("needs 8 x 8 cores", SHENWEI "m=8 n=8 k=8 algorithm=core_group --set compute_units=32");
    CHECK_REFUSED("did you mean 'prefetch'", SHENWEI "m=8 n=8 k=8 prefech=off");
    CHECK_REFUSED("k is missing", SHENWEI "m=8 n=8");
    CHECK_REFUSED("bf16", SHENWEI "m=8 n=8 k=8 dtype=bf16");
    CHECK_REFUSED("class gpu", "simulate batched --device mi210 m=8 n=8 k=8");
    CHECK_REFUSED("power of two", SHENWEI "m=8 n=8 k=8 --set dma.line_bytes=96");
    CHECK_REFUSED("predict gemm", SHENWEI "m=100000 n=100000 k=100000 batch=1000");
    CHECK_REFUSED("sizes.csv:3: n is '0'", SHENWEI "sizes=%s",
                  wc_test_file("sizes.csv", "m,n,k\n4,4,4\n4,0,4\n"));
    CHECK_REFUSED("mixed.csv:3: trans_a is T", SHENWEI "sizes=%s",
                  wc_test_file("mixed.csv", "m,n,k,trans_a\n4,4,4,N\n4,4,4,T\n"));
}

static void a_sweep_claims_no_validation_that_a_gpu_earned(void)
{
    const wc_test_run run = wc_test_wavecast("sweep %s --device ft-m7032 --vary memory.bandwidth_gb_s=40,80",
                                             wc_test_file("one.csv", "m,n,k\n64,64,64\n"));
    CHECK_CONTAINS(run.err, "the model's alone: memory.bandwidth_gb_s");
}

WC_TEST_MAIN(WC_TEST(a_sweep_claims_no_validation_that_a_gpu_earned), WC_TEST(each_algorithm_wins_somewhere),
             WC_TEST(each_technique_pays_and_predict_agrees),
             WC_TEST(a_convolution_costs_its_gemm_and_a_pass), WC_TEST(dynamic_scheduling_removes_the_tail),
             WC_TEST(small_matrices_from_memory_are_bound_by_it), WC_TEST(a_large_matrix_is_checked_cut_down),
             WC_TEST(bad_requests_are_refused))
