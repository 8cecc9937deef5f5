/* Independent tasks on all cores. */
#ifndef WC_BASE_PARALLEL_H
#define WC_BASE_PARALLEL_H

#include <stddef.h>

/* Calls task(context, index) for every index below `count`, in any order, and returns when all are done.
 * WAVECAST_THREADS in the environment limits the threads. */
void wc_parallel_for(size_t count, void (*task)(void *context, size_t index), void *context);

#endif
