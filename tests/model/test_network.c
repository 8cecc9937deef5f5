#include <math.h>

#include "base/random.h"
#include "calibrate/link_fit.h"
#include "tests/support/test.h"

static wc_fabric plain_fabric(void)
{
    return (wc_fabric){.network = {.link = {10, 2, {{0, 0, 1}}, 1}, .group_nodes = 16, .oversubscription = 1},
                       .local = {100, 1, {{0, 0, 1}}, 1},
                       .nodes = 64,
                       .ranks_per_node = 4,
                       .nics = 2,
                       .flow_share = 1,
                       .local_share = 1,
                       .nic_share = 1};
}

static void flows_share_nics_but_never_exceed_one(void)
{
    const wc_fabric fabric = plain_fabric();
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1, 1}, 1e6), 102, 1e-12);
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1, 2}, 1e6), 102, 1e-12);
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1, 8}, 1e6), 402, 1e-12);
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){0, 8}, 1e6), 11, 1e-12);
}

static void only_far_traffic_meets_oversubscription_and_hops(void)
{
    wc_fabric fabric = plain_fabric();
    fabric.network.oversubscription = 4;
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1, 2}, 1e6), 102, 1e-12);
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){32, 2}, 1e6), 402, 1e-12);
    fabric.nodes = 4096;
    fabric.network.hop_latency_us = 0.5;
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1000, 1}, 0), 4, 1e-12);
    fabric.network.topology = WC_DRAGONFLY;
    CHECK_NEAR(wc_message_us(&fabric, (wc_route){1000, 1}, 0), 3, 1e-12);
}

static void collectives_meet_their_textbook_costs(void)
{
    wc_fabric fabric = plain_fabric();
    CHECK_NEAR(wc_allreduce_us(&fabric, (wc_group){4, 1}, 1e9), 2 * 0.75 * 1e4, 1e-3);
    fabric.ranks_per_node = fabric.nics = 1;
    const wc_group group = {8, 1};
    CHECK_NEAR(wc_allreduce_us(&fabric, group, 1e9), 2 * 7 / 8.0 * 1e5, 1e-3);
    CHECK_NEAR(wc_allreduce_us(&fabric, group, 8), 3 * 2, 1e-3);
    CHECK_NEAR(wc_alltoall_us(&fabric, group, 1e9), 7 / 8.0 * 1e5, 1e-3);
    CHECK_NEAR(wc_broadcast_us(&fabric, group, 8), 3 * 2, 1e-3);
    CU_ASSERT_EQUAL(wc_allreduce_us(&fabric, (wc_group){1, 1}, 1e9), 0);
}

static void a_fit_finds_the_protocol_switch(void)
{
    uint64_t seed = 5;
    for (int trial = 0; trial < 20; trial++) {
        const wc_link truth = {5 + 40 * wc_random_unit(&seed),
                               1 + wc_random_unit(&seed),
                               {{0, 0, 0.4}, {1.5 * exp2((double)wc_random_between(&seed, 10, 15)), 6, 1}},
                               2};
        wc_message_timing timings[24];
        for (int i = 0; i < 24; i++)
            timings[i] = (wc_message_timing){exp2(i), wc_link_us(&truth, exp2(i))};
        wc_link fitted = {0};
        wc_error err;
        CHECK_OK(wc_link_fit(timings, 24, &fitted, &err), &err);
        CU_ASSERT_EQUAL(fitted.protocol_count, 2);
        CHECK_NEAR(fitted.bandwidth_gb_s, truth.bandwidth_gb_s, 1e-6);
        CHECK_NEAR(wc_link_us(&fitted, 300), wc_link_us(&truth, 300), 1e-6);
    }
}

static void small_messages_alone_leave_the_bandwidth(void)
{
    wc_link link = plain_fabric().network.link;
    const wc_message_timing timings[] = {{1, 5}, {8, 5}, {64, 5.1}};
    wc_error err;
    CHECK_OK(wc_link_fit(timings, WC_COUNT(timings), &link, &err), &err);
    CHECK_NEAR(wc_link_us(&link, 8), 5, 0.02);
    CHECK_NEAR(wc_link_us(&link, 1e8), 1e4, 0.02);
}

WC_TEST_MAIN(WC_TEST(flows_share_nics_but_never_exceed_one),
             WC_TEST(only_far_traffic_meets_oversubscription_and_hops),
             WC_TEST(collectives_meet_their_textbook_costs), WC_TEST(a_fit_finds_the_protocol_switch),
             WC_TEST(small_messages_alone_leave_the_bandwidth))
