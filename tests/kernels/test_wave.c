#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/executor/executor.h"
#include "kernels/files/csv.h"
#include "kernels/wave/half.h"
#include "kernels/wave/self_test.h"
#include "tests/kernels/wave_probes.h"
#include "tests/support/test.h"

static wc_status run_probe(int wave_size, probe which, int *data, const wc_observer *observer, wc_error *err)
{
    const wc_kernel kernel = wave_size == 32 ? probe_kernel_nvidia() : probe_kernel_amd();
    for (int i = 0; i < PROBE_THREADS; i++)
        data[i] = i;
    return wc_executor_run(&kernel, (int[]){1, 1, 1}, &(probe_params){which, data}, observer, err);
}

static void correct_kernels_pass(void)
{
    for (int wave_size = 32; wave_size <= 64; wave_size *= 2) {
        int data[PROBE_THREADS];
        wc_error err;
        CHECK_OK(run_probe(wave_size, PROBE_NEIGHBOURING_BYTES, data, NULL, &err), &err);
        CHECK_OK(run_probe(wave_size, PROBE_LANES_WITH_SYNC, data, NULL, &err), &err);
        CHECK_OK(run_probe(wave_size, PROBE_REVERSE, data, NULL, &err), &err);
        for (int i = 0; i < PROBE_THREADS; i++)
            CU_ASSERT_EQUAL(data[i], PROBE_THREADS - 1 - i);
    }
}

static void faults_are_named_with_their_line(void)
{
    static const struct {
        probe which;
        const char *message;
    } faults[] = {
        {PROBE_READ_TOO_EARLY, "missing barrier"},     {PROBE_WRITE_TOO_EARLY, "missing barrier"},
        {PROBE_LANES_WITHOUT_SYNC, "missing barrier"}, {PROBE_PAST_THE_END, "4 bytes at offset 512, of 512"},
        {PROBE_MISALIGNED, "misaligned LDS access"},   {PROBE_HALF_A_WAVE_WAITS, "barrier deadlock"},
        {PROBE_A_WAVE_LEAVES, "barrier deadlock"},     {PROBE_DIVERGENT_SHUFFLE, "needs the whole wave"},
        {PROBE_COPY_NOT_AWAITED, "missing wait"}};
    for (size_t i = 0; i < 2 * WC_COUNT(faults); i++) {
        int data[PROBE_THREADS];
        wc_error err = {0};
        CU_ASSERT_EQUAL(run_probe(32 << i % 2, faults[i / 2].which, data, NULL, &err), WC_ERR_INPUT);
        CHECK_CONTAINS(err.message, faults[i / 2].message);
        CHECK_CONTAINS(err.message, "wave_probes.cu:");
    }
}

typedef struct {
    wc_wave_event events[8];
    int count;
} recording;

static void keep_second_wave(void *context, const wc_wave_event *event)
{
    recording *kept = context;
    if (event->wave == 1 && kept->count < 8)
        kept->events[kept->count++] = *event;
}

static void an_observer_sees_lanes_diverge_and_meet(void)
{
    static const wc_event_kind kinds[] = {WC_EVENT_GLOBAL_LOAD, WC_EVENT_LDS_STORE,    WC_EVENT_BARRIER,
                                          WC_EVENT_LDS_LOAD,    WC_EVENT_GLOBAL_STORE, WC_EVENT_GLOBAL_STORE};
    int data[PROBE_THREADS];
    recording kept = {0};
    wc_error err;
    CHECK_OK(run_probe(64, PROBE_ODD_LANES_STORE, data,
                       &(wc_observer){.context = &kept, .event = keep_second_wave}, &err),
             &err);
    CU_ASSERT_EQUAL_FATAL(kept.count, WC_COUNT(kinds));
    for (int i = 0; i < kept.count; i++) {
        CU_ASSERT_EQUAL(kept.events[i].kind, kinds[i]);
        CU_ASSERT_EQUAL(kept.events[i].active, i == 4 ? UINT64_C(0xaaaaaaaaaaaaaaaa) : UINT64_MAX);
    }
    CU_ASSERT_EQUAL(kept.events[0].global_address[5], (uintptr_t)&data[69]);
    CU_ASSERT_EQUAL(kept.events[3].lds_offset[5], 4 * (127 - 69));
}

static void every_flavour_multiplies(void)
{
    const wc_kernel kernels[] = {wc_self_test_kernel_nvidia(), wc_self_test_kernel_amd(),
                                 wc_self_test_kernel_fma()};
    for (size_t i = 0; i < WC_COUNT(kernels); i++) {
        int wrong_count = 0;
        wc_error err;
        CHECK_OK(
            wc_executor_run(&kernels[i], (int[]){1, 1, 1}, &(wc_self_test_params){&wrong_count}, NULL, &err),
            &err);
        CU_ASSERT_EQUAL(wrong_count, 0);
    }
}

static int number(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

static wc_status compare_layout(void *compared, const char *const *cells, wc_error *err)
{
    (void)err;
    if (!strstr(cells[0], "16x16"))
        return WC_OK;
    const int bytes = strstr(cells[0], "i8")    ? 1
                      : strstr(cells[0], "f16") ? 2
                      : strstr(cells[0], "f64") ? 8
                                                : 4;
    int at[2];
    probe_layout_amd(bytes, cells[1][0], number(cells[4]),
                     number(cells[5]) / (bytes == 8 ? 2 : 1) * (cells[1][0] != 'D' && bytes == 2 ? 2 : 1) +
                         number(cells[6]),
                     at);
    CU_ASSERT(at[0] == number(cells[2]) && at[1] == number(cells[3]));
    ++*(int *)compared;
    return WC_OK;
}

static void layouts_are_amds(void)
{
    static const char *const columns[] = {"instruction", "matrix",   "row",     "col",
                                          "lane",        "register", "element", NULL};
    const char *path = wc_test_shared("reference/mfma_layouts_gfx90a.csv");
    int compared = 0;
    wc_error err;
    if (path && CHECK_OK(wc_csv_read_columns(path, columns, 7, compare_layout, &compared, &err), &err))
        CU_ASSERT_EQUAL(compared, 2 * 768 + 2 * 384);
}

static void halves_round_to_nearest_even(void)
{
    for (unsigned bits = 0; bits < 0x7bff; bits++) {
        const float low = wc_half_to_float((wc_half){bits}), high = wc_half_to_float((wc_half){bits + 1});
        CU_ASSERT_EQUAL(wc_half_from_float(-low).bits, bits | 0x8000);
        CU_ASSERT_EQUAL(wc_half_from_float((low + high) / 2).bits, bits + bits % 2);
    }
    CU_ASSERT_EQUAL(wc_half_to_float((wc_half){1}), 0x1p-24F);
    CU_ASSERT_EQUAL(wc_half_to_float((wc_half){0x7bff}), 65504.0F);
    CU_ASSERT(isinf(wc_half_to_float(wc_half_from_float(65520.0F))));
    CU_ASSERT(isnan(wc_half_to_float(wc_half_from_float(NAN))));
}

WC_TEST_MAIN(WC_TEST(correct_kernels_pass), WC_TEST(faults_are_named_with_their_line),
             WC_TEST(an_observer_sees_lanes_diverge_and_meet), WC_TEST(every_flavour_multiplies),
             WC_TEST(layouts_are_amds), WC_TEST(halves_round_to_nearest_even))
