/* The tags of a set-associative cache that replaces its least recently used line. */
#ifndef WC_SIM_GPU_CACHE_H
#define WC_SIM_GPU_CACHE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/random.h"

typedef struct {
    double filled_at; /* in the future while a miss is outstanding */
    uint64_t used_at;
    uint8_t sectors, dirty; /* a bit per sector */
    uint8_t reuses;         /* for a bypass policy's own tags */
    uint8_t source;         /* in L2: where its missing sectors come from */
} wc_cache_line;

typedef struct {
    uint64_t *tags; /* a line's number plus one; 0 in an empty way */
    wc_cache_line *lines;
    size_t sets, ways;
    uint64_t clock;
} wc_cache;

/* Has at least one line. False when memory runs out; free it either way. */
bool wc_cache_init(wc_cache *cache, double line_count, double ways);
void wc_cache_free(wc_cache *cache);

static inline uint64_t wc_scramble(uint64_t value)
{
    return wc_random_next(&value);
}

/* Adjacent lines fall in adjacent sets, and strides of a power of two still spread. */
static inline size_t wc_cache_even_set(const wc_cache *cache, uint64_t line)
{
    return (size_t)((line + (wc_scramble(line / cache->sets) >> 32)) % cache->sets);
}

/* As a cache indexed by hashed physical addresses: some sets overflow before the cache is full. */
static inline size_t wc_cache_hashed_set(const wc_cache *cache, uint64_t line)
{
    return (size_t)((wc_scramble(line) >> 32) * cache->sets >> 32);
}

/* NULL on a miss. A hit becomes the most recently used. */
wc_cache_line *wc_cache_find(wc_cache *cache, size_t set, uint64_t line);
/* The least recently used of the set's lines that are filled by `now`; else the one that is filled first. */
wc_cache_line *wc_cache_victim(wc_cache *cache, size_t set, double now);
void wc_cache_replace(wc_cache *cache, wc_cache_line *victim, uint64_t line);

/* The share of hits in a hashed cache when `load` times its capacity is touched between two uses. */
double wc_cache_hit_share(double load, double ways);

#endif
