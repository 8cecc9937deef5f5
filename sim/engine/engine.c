#include "sim/engine/engine.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

typedef struct wc_queued_event {
    wc_event event;
    uint64_t order;
} queued_event;

static inline bool precedes(const queued_event *left, const queued_event *right)
{
    /* No short circuit: the outcome is as good as random, so a branch would be mispredicted. */
    return (left->event.time < right->event.time) |
           ((left->event.time == right->event.time) & (left->order < right->order));
}

static inline void sift_up(queued_event *heap, size_t hole, const queued_event *item)
{
    for (; hole && precedes(item, &heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = *item;
}

void wc_engine_schedule(wc_engine *engine, wc_event event)
{
    if (!isfinite(event.time) || event.time < engine->now) {
        engine->state = WC_ENGINE_BAD_TIME;
        return;
    }
    if (engine->count == engine->capacity &&
        !wc_reserve(&engine->heap, &engine->capacity, engine->count + 1, sizeof *engine->heap)) {
        engine->state = WC_ENGINE_OUT_OF_MEMORY;
        return;
    }
    sift_up(engine->heap, engine->count++, &(queued_event){event, engine->scheduled_count++});
}

bool wc_engine_next(wc_engine *engine, wc_event *event)
{
    if (engine->state != WC_ENGINE_RUNNING || !engine->count)
        return false;
    queued_event *heap = engine->heap;
    *event = heap[0].event;
    engine->now = event->time;
    engine->event_count++;

    /* The last item belongs near the bottom, so sink the hole all the way and let that item rise. */
    const size_t count = --engine->count;
    const queued_event last = heap[count];
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && precedes(&heap[child + 1], &heap[child]);
        heap[hole] = heap[child];
        hole = child;
    }
    sift_up(heap, hole, &last);
    return true;
}

double wc_engine_next_time(const wc_engine *engine)
{
    return engine->count ? engine->heap[0].event.time : (double)INFINITY;
}

wc_status wc_engine_check(const wc_engine *engine, wc_error *err)
{
    if (engine->state == WC_ENGINE_OUT_OF_MEMORY)
        return wc_fail_memory(err);
    if (engine->state == WC_ENGINE_BAD_TIME)
        return wc_fail(err, WC_ERR_SYSTEM, "at time %g the simulation scheduled an event for no future time",
                       engine->now);
    return WC_OK;
}

void wc_engine_free(wc_engine *engine)
{
    free(engine->heap);
    *engine = (wc_engine){0};
}
