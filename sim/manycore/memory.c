#include "sim/manycore/memory.h"

#include <math.h>

static void advance(wc_shared_memory *memory, double now)
{
    if (memory->flows.count) {
        memory->service += (now - memory->updated_at) / (double)memory->flows.count;
        memory->busy_cycles += now - memory->updated_at;
    }
    memory->updated_at = now;
    memory->version++;
}

void wc_memory_add(wc_shared_memory *memory, double now, uint32_t team, double cycles)
{
    advance(memory, now);
    wc_engine_schedule(&memory->flows, (wc_event){.time = memory->service + cycles, .target = team});
}

double wc_memory_next_end(const wc_shared_memory *memory)
{
    if (!memory->flows.count)
        return INFINITY;
    const double wanted = fmax(0, wc_engine_next_time(&memory->flows) - memory->service);
    return memory->updated_at + wanted * (double)memory->flows.count;
}

uint32_t wc_memory_take(wc_shared_memory *memory, double now)
{
    advance(memory, now);
    wc_event flow = {0};
    wc_engine_next(&memory->flows, &flow);
    memory->service = fmax(memory->service, flow.time); /* rounding must not leave it behind */
    return flow.target;
}
