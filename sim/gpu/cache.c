#include "sim/gpu/cache.h"

#include <math.h>
#include <stdlib.h>

/* 512 MiB of 128-byte lines. No simulation that ends in reasonable time fills more. */
#define MOST_LINES 4194304.0

bool wc_cache_init(wc_cache *cache, double line_count, double ways)
{
    const double lines = fmin(fmax(floor(line_count), 1), MOST_LINES), sets = fmax(round(lines / ways), 1);
    *cache = (wc_cache){.sets = (size_t)sets, .ways = (size_t)(sets > 1 ? ways : lines)};
    cache->tags = calloc(cache->sets * cache->ways, sizeof *cache->tags);
    cache->lines = calloc(cache->sets * cache->ways, sizeof *cache->lines);
    return cache->tags && cache->lines;
}

void wc_cache_free(wc_cache *cache)
{
    free(cache->tags);
    free(cache->lines);
}

wc_cache_line *wc_cache_find(wc_cache *cache, size_t set, uint64_t line)
{
    for (size_t i = set * cache->ways, end = i + cache->ways; i < end; i++)
        if (cache->tags[i] == line + 1) {
            cache->lines[i].used_at = ++cache->clock;
            return &cache->lines[i];
        }
    return NULL;
}

wc_cache_line *wc_cache_victim(wc_cache *cache, size_t set, double now)
{
    wc_cache_line *first = &cache->lines[set * cache->ways], *oldest = NULL, *soonest = first;
    for (wc_cache_line *line = first; line < first + cache->ways; line++) {
        if (line->filled_at > now)
            soonest = line->filled_at < soonest->filled_at ? line : soonest;
        else if (!oldest || line->used_at < oldest->used_at)
            oldest = line;
    }
    return oldest ? oldest : soonest;
}

void wc_cache_replace(wc_cache *cache, wc_cache_line *victim, uint64_t line)
{
    cache->tags[victim - cache->lines] = line + 1;
    *victim = (wc_cache_line){.used_at = ++cache->clock};
}

/* A line survives if fewer than `ways` others fell in its set, and their number is Poisson. */
double wc_cache_hit_share(double load, double ways)
{
    const double mean = load * ways;
    double term = exp(-mean), share = 0;
    for (int others = 0; others < (int)ways; others++) {
        share += term;
        term *= mean / (others + 1);
    }
    return share;
}
