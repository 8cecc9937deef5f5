#include <math.h>

#include "base/random.h"
#include "sim/engine/engine.h"
#include "tests/support/test.h"

static void events_come_in_time_order_and_ties_in_scheduling_order(void)
{
    wc_engine engine = {0};
    uint64_t random = 1, scheduled = 0;
    for (; scheduled < 500; scheduled++)
        wc_engine_schedule(&engine,
                           (wc_event){.time = (double)wc_random_between(&random, 0, 20), .data = scheduled});
    wc_event last = {.time = -1};
    bool is_ordered = true;
    for (wc_event event; wc_engine_next(&engine, &event); last = event) {
        is_ordered &= event.time > last.time || (event.time == last.time && event.data > last.data);
        if (scheduled < 5000)
            wc_engine_schedule(&engine,
                               (wc_event){.time = engine.now + (double)wc_random_between(&random, 0, 3),
                                          .data = scheduled++});
    }
    CU_ASSERT(is_ordered);
    CU_ASSERT_EQUAL(engine.event_count, 5000);
    CU_ASSERT(isinf(wc_engine_next_time(&engine)));
    CU_ASSERT_EQUAL(wc_engine_check(&engine, NULL), WC_OK);
    wc_engine_free(&engine);
}

static void a_time_in_the_past_stops_the_engine(void)
{
    const double times[] = {-1, NAN, INFINITY};
    for (size_t i = 0; i < WC_COUNT(times); i++) {
        wc_engine engine = {0};
        wc_event event;
        wc_engine_schedule(&engine, (wc_event){.time = 1});
        wc_engine_schedule(&engine, (wc_event){.time = times[i]});
        CU_ASSERT_FALSE(wc_engine_next(&engine, &event));
        CU_ASSERT_EQUAL(wc_engine_check(&engine, NULL), WC_ERR_SYSTEM);
        wc_engine_free(&engine);
    }
}

static void a_resource_queues_its_requests(void)
{
    wc_resource pipe = {0};
    CU_ASSERT_EQUAL(wc_resource_take(&pipe, 2, 4), 2);
    CU_ASSERT_EQUAL(wc_resource_take(&pipe, 3, 4), 6);
    CU_ASSERT_EQUAL(wc_resource_take(&pipe, 20, 1), 20);
    CU_ASSERT_EQUAL(pipe.busy, 9);
}

WC_TEST_MAIN(WC_TEST(events_come_in_time_order_and_ties_in_scheduling_order),
             WC_TEST(a_time_in_the_past_stops_the_engine), WC_TEST(a_resource_queues_its_requests))
