/* Arithmetic for hot loops: fmin, fmax, floor and ceil are library calls on baseline x86-64. */
#ifndef WC_BASE_NUMERIC_H
#define WC_BASE_NUMERIC_H

#include <math.h>
#include <stdint.h>

static inline double wc_min(double left, double right)
{
    return left < right ? left : right;
}

static inline double wc_max(double left, double right)
{
    return left > right ? left : right;
}

static inline double wc_clamp(double value, double least, double most)
{
    return wc_min(wc_max(value, least), most);
}

/* The next four take no negative values. */
static inline double wc_floor(double value)
{
    return value < 4e15 ? (double)(int64_t)value : value;
}

static inline double wc_ceil(double value)
{
    const double below = wc_floor(value);
    return below < value ? below + 1 : below;
}

static inline double wc_round_up(double value, double multiple)
{
    return wc_ceil(value / multiple) * multiple;
}

static inline float wc_log2(double value)
{
    return log2f((float)wc_clamp(value, 1e-30, 1e38));
}

#endif
