#include "tests/support/test.h"

#define LAYER "n=32 c=128 h=28 k=128 pad=1"

static double predicted_us(const char *device, const char *fields)
{
    const wc_table *rows =
        wc_test_rows("predict conv --device %s r=3 algorithm=fused_winograd " LAYER " %s", device, fields);
    return wc_table_get_number(rows, 0, "predicted_us");
}

static void a_missing_technique_costs_time(void)
{
    const double whole_us = predicted_us("h100", "config=f2-32x64");
    CU_ASSERT(predicted_us("h100", "config=f2-32x64-nolayout") > whole_us);
    CU_ASSERT(predicted_us("h100", "config=f2-32x64-nopipeline") > whole_us);
    CU_ASSERT(predicted_us("h100", "config=f2-32x64-nopadding") > whole_us);
}

static void the_table_chooses_nearly_as_tune_does(void)
{
    const char *const devices[] = {"h100", "mi210"};
    for (size_t i = 0; i < WC_COUNT(devices); i++) {
        const wc_table *ranked = wc_test_rows("tune winograd --device %s " LAYER, devices[i]);
        CHECK_NEAR(predicted_us(devices[i], ""), wc_table_get_number(ranked, 0, "predicted_us"), 0.15);
    }
}

static void without_matrix_instructions_it_is_far_slower(void)
{
    CU_ASSERT(predicted_us("mi50", "") > 4 * predicted_us("mi210", ""));
    CU_ASSERT(predicted_us("mi50", "direction=bwd_weight") >
              4 * predicted_us("mi210", "direction=bwd_weight"));
}

static void what_the_kernel_cannot_run_is_refused(void)
{
    CHECK_REFUSED("stride 1", "tune winograd --device mi210 stride=2 " LAYER);
    CHECK_REFUSED("config that the device has",
                  "predict conv --device a100 r=3 config=f2-64x32-wgmma " LAYER);
    CHECK_REFUSED("config is 'fast'", "predict conv --device h100 r=3 config=fast " LAYER);
    CHECK_REFUSED("only algorithm=fused_winograd",
                  "predict conv --device h100 r=3 algorithm=direct config=f2-32x32 " LAYER);
}

WC_TEST_MAIN(WC_TEST(a_missing_technique_costs_time), WC_TEST(the_table_chooses_nearly_as_tune_does),
             WC_TEST(without_matrix_instructions_it_is_far_slower),
             WC_TEST(what_the_kernel_cannot_run_is_refused))
