#include <math.h>
#include <string.h>

#include "base/random.h"
#include "sim/manycore/memory.h"
#include "sim/manycore/microkernel.h"
#include "tests/support/test.h"

/* In the order of wc_pipeline: slots; splat bytes; registers; latencies of an FMA and a load. */
static const wc_pipeline dual_issue = {2, 1, 1, 1, 1, 1, 1, 8, 32, 7, 5},
                         vliw = {11, 3, 8, 2, 2, 2, 1, 8, 64, 6, 9};

static double cycles_of(const wc_pipeline *pipeline, wc_instruction *items, size_t count)
{
    return wc_pipeline_cycles(pipeline, 8, &(wc_code){.items = items, .count = count});
}

static void dependences_and_slots_set_the_time(void)
{
    const wc_instruction load = {WC_OP_LOAD, .target = 1}, other_load = {WC_OP_LOAD, .target = 9};
    const wc_instruction fma = {WC_OP_FMA, .target = 0, .left = 1, .right = 2};
    const wc_instruction other_fma = {WC_OP_FMA, .target = 3, .left = 1, .right = 2};
    CU_ASSERT_EQUAL(cycles_of(&dual_issue, (wc_instruction[]){fma, fma, fma}, 3), 2 * 7 + 1);
    CU_ASSERT_EQUAL(cycles_of(&dual_issue, (wc_instruction[]){load, fma}, 2), 5 + 1);
    CU_ASSERT_EQUAL(cycles_of(&dual_issue, (wc_instruction[]){fma, other_load}, 2), 1);
    CU_ASSERT_EQUAL(cycles_of(&dual_issue, (wc_instruction[]){fma, other_fma}, 2), 2);
    CU_ASSERT_EQUAL(cycles_of(&vliw, (wc_instruction[]){fma, other_fma}, 2), 1);
    /* In order: an independent load waits behind the FMA that stalls. */
    CU_ASSERT_EQUAL(cycles_of(&dual_issue, (wc_instruction[]){load, fma, other_load, load}, 4), 5 + 2);
}

static double kernel_cycles(const wc_pipeline *pipeline, wc_microkernel kernel, bool is_scheduled,
                            uint64_t *fingerprint)
{
    wc_code code = {0};
    wc_microkernel_generate(pipeline, kernel, 0, &code);
    if (is_scheduled)
        wc_pipeline_schedule(pipeline, 8, &code);
    *fingerprint = 0;
    for (const wc_instruction *at = code.items; at < code.items + code.count; at++) {
        const int fields[] = {at->opcode, at->matrix, at->target, at->left, at->right, at->row, at->column};
        *fingerprint += wc_hash(WC_HASH_SEED, fields, sizeof fields);
        CU_ASSERT(at->target < pipeline->registers);
    }
    const double cycles = wc_pipeline_cycles(pipeline, 8, &code);
    wc_code_free(&code);
    return cycles;
}

static void scheduling_reaches_one_fma_a_cycle(void)
{
    uint64_t fingerprint;
    wc_microkernel kernel = {{4, 5, true}, 64, true};
    const double shorter = kernel_cycles(&dual_issue, kernel, true, &fingerprint);
    kernel.depth *= 2;
    CU_ASSERT_EQUAL(kernel_cycles(&dual_issue, kernel, true, &fingerprint) - shorter, 64 * 4 * 5);
}

static void scheduling_only_reorders_and_the_closed_form_follows_it(void)
{
    uint64_t seed = 1;
    double error_sum = 0;
    enum { CASES = 120 };
    for (int i = 0; i < CASES; i++) {
        const wc_pipeline *pipeline = i % 2 ? &vliw : &dual_issue;
        const int rows = (int)wc_random_between(&seed, 1, 6),
                  room = ((int)pipeline->registers - 2 * rows - 2) / rows;
        const wc_microkernel kernel = {
            {rows, (int)wc_random_between(&seed, 1, wc_least(room, 12)), i % 4 < 2},
            (int)wc_random_between(&seed, 1, 40),
            i % 3 == 0};
        uint64_t before, after;
        const double cycles[] = {kernel_cycles(pipeline, kernel, false, &before),
                                 kernel_cycles(pipeline, kernel, true, &after)};
        CU_ASSERT_EQUAL(before, after);
        CHECK_BETWEEN(cycles[1], kernel.depth * rows * kernel.tile.columns / pipeline->fma_slots, cycles[0]);
        for (int scheduled = 0; scheduled < 2; scheduled++) {
            const wc_kernel_cost cost = wc_tile_cost(pipeline, 8, kernel.tile, scheduled);
            error_sum += fabs((cost.fixed + kernel.accumulates * cost.reload + kernel.depth * cost.step) /
                                  cycles[scheduled] -
                              1);
        }
    }
    CHECK_BETWEEN(error_sum / (2 * CASES), 0, 0.05);
}

static void transfers_share_memory_equally(void)
{
    wc_shared_memory memory = {0};
    wc_memory_add(&memory, 0, 7, 100);
    wc_memory_add(&memory, 40, 8, 10);
    CHECK_NEAR(wc_memory_next_end(&memory), 60, 1e-12);
    CU_ASSERT_EQUAL(wc_memory_take(&memory, 60), 8);
    CHECK_NEAR(wc_memory_next_end(&memory), 110, 1e-12);
    CU_ASSERT_EQUAL(wc_memory_take(&memory, 110), 7);
    CU_ASSERT(isinf(wc_memory_next_end(&memory)));
    wc_engine_free(&memory.flows);
}

WC_TEST_MAIN(WC_TEST(dependences_and_slots_set_the_time), WC_TEST(scheduling_reaches_one_fma_a_cycle),
             WC_TEST(scheduling_only_reorders_and_the_closed_form_follows_it),
             WC_TEST(transfers_share_memory_equally))
