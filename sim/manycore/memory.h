/* Main memory, shared by the DMAs under way. They are split into small requests, so all advance alike. */
#ifndef WC_SIM_MANYCORE_MEMORY_H
#define WC_SIM_MANYCORE_MEMORY_H

#include "sim/engine/engine.h"

/* Zero-initialise to use. */
typedef struct {
    wc_engine flows; /* ordered by the service at which each is done */
    double service;  /* the cycles of memory that a flow present from the start would have had */
    double updated_at, busy_cycles;
    uint64_t version; /* changes whenever an earlier answer of wc_memory_next_end stops holding */
} wc_shared_memory;

void wc_memory_add(wc_shared_memory *memory, double now, uint32_t team, double cycles);
/* When the next flow ends, if no other joins. Infinite if there is none. */
double wc_memory_next_end(const wc_shared_memory *memory);
/* Removes that flow, and returns its team. */
uint32_t wc_memory_take(wc_shared_memory *memory, double now);

#endif
