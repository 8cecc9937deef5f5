/* Global memory for recorded kernels. It may be far larger than the host's, since one block of random
 * numbers is mapped again and again, and only pages that are written take room. */
#ifndef WC_SIM_GPU_ARENA_H
#define WC_SIM_GPU_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

enum { WC_MOST_BUFFERS = 64 };

/* Zero-initialise to use. */
typedef struct {
    struct {
        char *start;
        size_t size_bytes, mapped_bytes;
    } buffers[WC_MOST_BUFFERS];
    size_t count;
    double total_bytes;
    bool has_noise;
    int noise; /* a file descriptor */
} wc_arena;

wc_status wc_arena_allocate(wc_arena *arena, double size_bytes, void **buffer, wc_error *err);
void wc_arena_free(wc_arena *arena);

/* An address that is the same in every run; 0 unless `bytes` at `host_address` lie in a buffer. */
static inline uint64_t wc_arena_address(const wc_arena *arena, uint64_t host_address, int bytes)
{
    for (size_t i = 0; i < arena->count; i++) {
        const uint64_t offset = host_address - (uintptr_t)arena->buffers[i].start;
        if (offset < arena->buffers[i].size_bytes &&
            offset + (uint64_t)bytes <= arena->buffers[i].mapped_bytes)
            return ((uint64_t)(i + 1) << 40) + offset;
    }
    return 0;
}

#endif
