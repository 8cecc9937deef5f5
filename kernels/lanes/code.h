/* What an instruction set provides for one element type. Steps are in bytes. */
#ifndef WC_KERNELS_LANES_CODE_H
#define WC_KERNELS_LANES_CODE_H

#include "kernels/lanes/tiles.h"

#if defined(__x86_64__)
#define WC_LANES_HAS_X86 1
#else
#define WC_LANES_HAS_X86 0
#endif

typedef struct {
    size_t a_row, a_depth, a_group;
    size_t b_depth, b_column, b_group;
    size_t c_column, c_group;
    int depth;
} wc_lanes_steps;

/* The same tile of `groups` groups. */
typedef void wc_lanes_tile(const wc_lanes_steps *steps, const char *a, const char *b, char *c, size_t groups);
typedef void wc_lanes_square(const char *a, const char *b, char *c, size_t groups);
typedef void wc_lanes_conversion(size_t matrices, size_t elements, const void *from, void *to);

typedef struct {
    wc_lanes_tile *tiles[WC_LANES_TILE_ROWS][WC_LANES_MOST_TILE_COLUMNS];
    wc_lanes_square *squares[WC_LANES_LARGEST_SQUARE + 1]; /* by order */
    wc_lanes_conversion *interleave, *separate;
} wc_lanes_code;

extern const wc_lanes_code wc_lanes_portable_f32, wc_lanes_portable_f64;
#if WC_LANES_HAS_X86
extern const wc_lanes_code wc_lanes_avx2_f32, wc_lanes_avx2_f64, wc_lanes_avx512_f32, wc_lanes_avx512_f64;
#endif

#endif
