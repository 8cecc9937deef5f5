/* A deterministic event queue that knows no model. A model schedules events and takes them back in order:
 *
 *     for (wc_event event; wc_engine_next(&engine, &event);)
 *         handle(model, &event);
 *     return wc_engine_check(&engine, err);
 *
 * Events of equal time come back in the order in which they were scheduled. Time has the model's unit. */
#ifndef WC_SIM_ENGINE_ENGINE_H
#define WC_SIM_ENGINE_ENGINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

typedef struct {
    double time;
    uint32_t kind, target; /* these and `data` mean what the model likes */
    uint64_t data;
} wc_event;

/* Zero-initialise to use. */
typedef struct {
    double now;
    uint64_t event_count; /* taken so far */
    struct wc_queued_event *heap;
    size_t count, capacity;
    uint64_t scheduled_count;
    enum { WC_ENGINE_RUNNING, WC_ENGINE_OUT_OF_MEMORY, WC_ENGINE_BAD_TIME } state;
} wc_engine;

/* A time that is not finite or lies before `now`, or a lack of memory, stops the engine. */
void wc_engine_schedule(wc_engine *engine, wc_event event);
/* Advances `now` to the earliest event. False when none is left or the engine has stopped. */
bool wc_engine_next(wc_engine *engine, wc_event *event);
/* The time of the earliest event; infinite if there is none. */
double wc_engine_next_time(const wc_engine *engine);
/* Says why the engine stopped, if it did. */
wc_status wc_engine_check(const wc_engine *engine, wc_error *err);
void wc_engine_free(wc_engine *engine);

/* Something that serves one request at a time, in the order of asking: a pipe, a link, a memory channel.
 * Zero-initialise to use. */
typedef struct {
    double free_at, busy;
} wc_resource;

/* Holds the resource for `duration`, from `earliest` or as soon after as it is free. Returns the start. */
static inline double wc_resource_take(wc_resource *resource, double earliest, double duration)
{
    const double start = earliest > resource->free_at ? earliest : resource->free_at;
    resource->free_at = start + duration;
    resource->busy += duration;
    return start;
}

#endif
