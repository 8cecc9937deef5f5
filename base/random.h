/* A seeded stream of random numbers (SplitMix64) that is the same on every machine. */
#ifndef WC_BASE_RANDOM_H
#define WC_BASE_RANDOM_H

#include <stdint.h>

static inline uint64_t wc_random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
    mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ (mixed >> 31);
}

/* In [0, 1). */
static inline double wc_random_unit(uint64_t *state)
{
    return (double)(wc_random_next(state) >> 11) / 9007199254740992.0;
}

/* Both ends included. */
static inline int64_t wc_random_between(uint64_t *state, int64_t low, int64_t high)
{
    return low + (int64_t)(wc_random_next(state) % (uint64_t)(high - low + 1));
}

#endif
