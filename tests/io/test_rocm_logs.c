#include "tests/io/reading.h"

static void driver_runs_join_command_echo_and_times(void)
{
    read_seed("miopen_log/terminal.log", NULL, NULL);
    CHECK_ROWS("direction dtype layout n c h w k r s pad_h pad_w solver time_us",
               "fwd f16 nhwc 6 24 20 22 48 5 3 2 1 ConvFastWinograd 125|"
               "bwd_weight f16 nhwc 6 24 20 22 48 5 3 2 1 - 500|"
               "bwd_data f32 nchw 2 8 14 13 16 3 3 1 1 - -");
    CHECK_SAID("in:8: skipped: MIOpenDriver bnorm");
    read_seed("miopen_log/terminal.log", "Wall-clock", "Forward Convolution FAILED: 0.5\nWall-clock");
    CHECK_ROWS("time_us", "-|500|-");
}

static void driver_lists_keep_repeats_and_defaults(void)
{
    read_text("MIOpenDriver conv -n 2 -F 1\nMIOpenDriver conv -n 2 -F 1\n# MIOpenDriver conv\nconvint8 -k 8 "
              "-F 6\n");
    CHECK_ROWS("direction dtype n c h k r", "fwd f32 2 3 32 32 3|fwd f32 2 3 32 32 3|"
                                            "bwd_data i8 100 3 32 8 3|bwd_weight i8 100 3 32 8 3");
    read_seed("miopen_log/logged.log", NULL, NULL);
    CHECK_ROWS("c call_count", "8 0|8 1|8 1");
    CHECK_SAID("in:4: skipped: in_channels is '8MIOpen(HIP)'");
    wc_text endless = {0};
    for (int i = 0; i < 300; i++)
        wc_text_printf(&endless, "%s -n 1", i ? "" : "MIOpenDriver conv");
    read_text(endless.data);
    CHECK_READ_REFUSED("past the limit of 255 options");
    wc_text_free(&endless);
    read_text("MIOpenDriver conv -n $BATCH\n");
    CHECK_READ_REFUSED("in:1: batchsize is '$BATCH'");
    read_text("MIOpenDriver conv -n 2 -c 8 -F 1\nMIOpenDriver conv -n 2");
    CHECK_READ_REFUSED("truncated");
}

static void find_databases_give_the_forward_shape_and_the_fastest(void)
{
    read_seed("miopen_db/entries.txt", NULL, NULL);
    CHECK_ROWS("direction dtype layout n c d h w k t r s pad_h pad_w groups algorithm solver time_us",
               "bwd_data f16 nhwc 6 24 - 19 27 48 - 3 5 1 0 2 best GemmBwdRest 250|"
               "bwd_data f16 nhwc 6 24 - 19 27 48 - 3 5 1 0 2 winograd ConvFastWinograd 500|"
               "fwd i8 nchw 2 8 5 6 7 16 1 3 3 0 0 1 best ConvIgemm 125|"
               "fwd i8 nchw 2 8 5 6 7 16 1 3 3 0 0 1 implicit_gemm ConvIgemm 125");
    read_text("8-6-6-1x1-8-6-6-2-0x0-1x1-1x1-0-NCHW-FP32-F=ConvTuned:16,8,4,1,1\n");
    CHECK_READ_REFUSED("no usable timed convolution");
    CHECK_SAID("hold no times");
}

static void blas_calls_come_in_four_forms(void)
{
    read_seed("blas/terminal.log", NULL, NULL);
    CHECK_ROWS("dtype trans_b m n k batch broadcast_b time_us",
               "f64 T 96 80 72 5 1 12.5|f16 N 32 48 64 1 - 7");
    CHECK_SAID("in:5: skipped: 'axpy' is not a GEMM");
    read_seed("blas/profile.txt", NULL, NULL);
    CHECK_ROWS("dtype trans_a m batch call_count", "f16 T 24 3 7|tf32 N 40 1 2");
    CHECK_SAID("complex GEMMs have no model");
    read_seed("blas/trace.txt", NULL, NULL);
    CHECK_ROWS("dtype trans_b m n k batch", "f32 T 30 20 10 1|f64 N 30 20 10 9");
    read_text("transA,transB,M,N,K,rocblas-Gflops,us\nN,N,8,8,8,0.2,5\n");
    CHECK_ROWS("dtype time_us", "- 5");
    CHECK_SAID("give dtype=");
    read_text("transA,transB,M,N,K,rocblas-Gflops,us\nN,N,8,8,8,0.2,5\nN,N,8");
    CHECK_READ_REFUSED("in:3: 3 values, but the header has 7");
}

static void profiles_keep_every_nanosecond(void)
{
    read_seed("rocprof/stats.csv", NULL, NULL);
    CHECK_ROWS("time_us call_count kernel", "2.5 3 scale<float, 4>(float*, int)|1.2505 2 copy(char*, char*)");
    read_seed("rocprof/counters.csv", NULL, NULL);
    CHECK_ROWS("time_us kernel", "12.345 scale|1 copy");
    read_text("Kernel_Name,Start_Timestamp,End_Timestamp,Counters\n\"a\",1000,3000\n\"b\",4000,9000,64,7\n");
    CHECK_ROWS("time_us kernel", "2 a|5 b");
    read_seed("rocprof/counters.csv", "91000000000012346", "9.1E+16");
    CHECK_READ_REFUSED("in:2: the end time is '9.1E+16'");
}

static void rocminfo_gives_the_devices_alone(void)
{
    read_seed("rocminfo/node.txt", NULL, NULL);
    CHECK_ROWS("arch product compute_units clock_mhz l2.size_mb memory.capacity_gb lds.size_kb",
               "gfx928 K100_AI 112 1450 8 32 64");
    read_seed("rocminfo/node.txt", "  Compute Unit:            112\n", "");
    CHECK_READ_REFUSED("in:8: this agent has no 'Compute Unit' line");
}

WC_TEST_MAIN(WC_TEST(driver_runs_join_command_echo_and_times),
             WC_TEST(driver_lists_keep_repeats_and_defaults),
             WC_TEST(find_databases_give_the_forward_shape_and_the_fastest),
             WC_TEST(blas_calls_come_in_four_forms), WC_TEST(profiles_keep_every_nanosecond),
             WC_TEST(rocminfo_gives_the_devices_alone))
