/* The tile shapes and LDS layout of the batched GEMM. The kernels, the planner and the model all read them
 * from here. */
#ifndef WC_KERNELS_VBATCHED_TILES_H
#define WC_KERNELS_VBATCHED_TILES_H

#include <stdbool.h>
#include <stdint.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define WC_TILE_FUNCTION __attribute__((host)) __attribute__((device)) constexpr
#elif defined(__cplusplus)
#define WC_TILE_FUNCTION constexpr
#else
#define WC_TILE_FUNCTION static inline
#endif

/* Four waves stand two by two, and a matrix instruction covers 16 by 16, so tiles grow in units of 32. */
enum { WC_VBATCHED_WAVES = 4, WC_VBATCHED_UNIT = 32, WC_VBATCHED_MOST_STAGES = 4 };

/* One kernel for each line and pair of transposes. It runs every tile up to its own, with that one's
 * registers and LDS. `groups` must fit a compute unit, which caps the registers; `registers` is what they
 * come to. X(wave size, element bytes, tile_m, tile_n, tile_k, groups, registers) */
#define WC_VBATCHED_FAMILIES(X)                                                                              \
    X(32, 2, 32, 32, 64, 8, 64)                                                                              \
    X(32, 2, 32, 32, 128, 6, 72)                                                                             \
    X(32, 2, 64, 64, 32, 6, 80)                                                                              \
    X(32, 2, 64, 64, 64, 4, 112)                                                                             \
    X(32, 2, 128, 64, 64, 3, 168)                                                                            \
    X(32, 2, 128, 128, 64, 2, 240)                                                                           \
    X(32, 4, 32, 32, 32, 8, 64)                                                                              \
    X(32, 4, 32, 32, 64, 5, 96)                                                                              \
    X(32, 4, 64, 64, 32, 4, 128)                                                                             \
    X(32, 4, 128, 64, 32, 2, 224)                                                                            \
    X(32, 8, 32, 32, 16, 8, 64)                                                                              \
    X(32, 8, 32, 32, 32, 5, 96)                                                                              \
    X(32, 8, 64, 64, 16, 3, 160)                                                                             \
    X(64, 2, 32, 32, 64, 6, 48)                                                                              \
    X(64, 2, 64, 64, 64, 3, 96)                                                                              \
    X(64, 2, 128, 128, 32, 2, 168)                                                                           \
    X(64, 4, 32, 32, 32, 6, 48)                                                                              \
    X(64, 4, 64, 64, 32, 3, 96)                                                                              \
    X(64, 4, 128, 128, 16, 2, 144)                                                                           \
    X(64, 8, 32, 32, 16, 6, 48)                                                                              \
    X(64, 8, 64, 64, 16, 3, 96)                                                                              \
    X(64, 8, 128, 64, 8, 2, 128)

typedef struct {
    int wave_size, element_bytes, tile_m, tile_n, tile_k, groups, registers;
} wc_vbatched_family;

/* A panel is a tile's slice of A or B for one step along k, kept in LDS as it lies in memory: in lines that
 * run along k, or across it. The padding puts the lanes that read together on different banks. */
WC_TILE_FUNCTION int wc_vbatched_pitch_bytes(wc_vbatched_family f, int outer, bool along_k)
{
    const int wave32_padding = f.element_bytes == 8 || (f.element_bytes == 4 && !along_k) ? 32 : 16;
    const int padding = f.wave_size == 32 ? wave32_padding : along_k ? 32 : 16;
    return (along_k ? f.tile_k : outer) * f.element_bytes + padding;
}

WC_TILE_FUNCTION int wc_vbatched_panel_bytes(wc_vbatched_family f, int outer, bool along_k)
{
    return (along_k ? outer : f.tile_k) * wc_vbatched_pitch_bytes(f, outer, along_k);
}

WC_TILE_FUNCTION int wc_vbatched_stage_bytes(wc_vbatched_family f, bool trans_a, bool trans_b)
{
    return wc_vbatched_panel_bytes(f, f.tile_m, trans_a) + wc_vbatched_panel_bytes(f, f.tile_n, !trans_b);
}

/* At the end each wave passes its sums through LDS, 16 columns at a time, to store whole lines of C. */
WC_TILE_FUNCTION int wc_vbatched_strip_pitch_bytes(wc_vbatched_family f)
{
    const int sum_bytes = f.element_bytes == 8 ? 8 : 4;
    return f.tile_m / 2 * sum_bytes + (f.wave_size == 32 ? 8 * sum_bytes : 16);
}

WC_TILE_FUNCTION int wc_vbatched_lds_bytes(wc_vbatched_family f, bool trans_a, bool trans_b, int stages)
{
    const int loop_bytes = stages * wc_vbatched_stage_bytes(f, trans_a, trans_b);
    const int strip_bytes = WC_VBATCHED_WAVES * 16 * wc_vbatched_strip_pitch_bytes(f);
    return loop_bytes > strip_bytes ? loop_bytes : strip_bytes;
}

/* One workgroup's work, whole in itself so that the kernel waits for one load only before it starts. */
typedef struct {
    uint64_t a, b, c; /* addresses of the tile's corner */
    int32_t m, n;     /* see WC_VBATCHED_UNITS_SHIFT */
    int32_t k, lda, ldb, ldc;
} wc_vbatched_tile;

/* In a list of tiles, m and n hold the size in their low bits and the units to multiply above them. In the
 * MAGMA-style scheme a record is a whole matrix, and they are its plain sizes. */
enum { WC_VBATCHED_UNITS_SHIFT = 8 };

typedef struct {
    const wc_vbatched_tile *tiles;
    double alpha, beta;
    int stages;
    bool magma_style, tiles_on_host;
} wc_vbatched_params;

#endif
