/* The kernel's one source, included once for each instruction set and type. The including file defines:
 *   TARGET, VECTOR_BYTES, HAS_FOUR_COLUMNS    for the instruction set;
 *   KEEP_IN_REGISTER(v)                       which stops a compiler from loading v again for each FMA;
 *   NAME(x), ELEMENT, FMA(a, b, c)            for the type, which this file undefines;
 *   NAME(vector), and NAME(transpose) of a square of vectors. */
#include <string.h>

#define LANES (VECTOR_BYTES / sizeof(ELEMENT))
#define VECTOR NAME(vector)

TARGET static inline VECTOR NAME(load)(const void *address)
{
    VECTOR value;
    memcpy(&value, address, sizeof value);
    return value;
}

TARGET static inline void NAME(store)(void *address, VECTOR value)
{
    memcpy(address, &value, sizeof value);
}

/* One step of k: an outer product. `rows` and `columns` are constants, so the sums are registers. */
TARGET static inline __attribute__((always_inline)) void NAME(step)(int rows, int columns, bool is_first,
                                                                    const wc_lanes_steps *steps,
                                                                    const char *a, const char *b,
                                                                    VECTOR sums[][WC_LANES_MOST_TILE_COLUMNS])
{
    VECTOR from_b[WC_LANES_MOST_TILE_COLUMNS];
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++) {
        VECTOR loaded = NAME(load)(b + (size_t)j * steps->b_column);
        KEEP_IN_REGISTER(loaded);
        from_b[j] = loaded;
    }
#pragma GCC unroll 4
    for (int i = 0; i < rows; i++) {
        VECTOR from_a = NAME(load)(a + (size_t)i * steps->a_row);
        KEEP_IN_REGISTER(from_a);
#pragma GCC unroll 4
        for (int j = 0; j < columns; j++)
            if (is_first)
                sums[i][j] = from_a * from_b[j];
            else
                sums[i][j] = FMA(from_a, from_b[j], sums[i][j]);
    }
}

TARGET static inline __attribute__((always_inline)) void
NAME(store_sums)(int rows, int columns, char *c, size_t c_column, VECTOR sums[][WC_LANES_MOST_TILE_COLUMNS])
{
#pragma GCC unroll 4
    for (int j = 0; j < columns; j++)
#pragma GCC unroll 4
        for (int i = 0; i < rows; i++)
            NAME(store)(c + (size_t)j * c_column + (size_t)i * VECTOR_BYTES, sums[i][j]);
}

TARGET static inline __attribute__((always_inline)) void NAME(tile)(int rows, int columns,
                                                                    const wc_lanes_steps *shared_steps,
                                                                    const char *a, const char *b, char *c,
                                                                    size_t groups)
{
    const wc_lanes_steps steps = *shared_steps; /* a copy, which the stores cannot alias */
    const size_t a_length = (size_t)(steps.depth - 1) * steps.a_depth;
    for (; groups > 0; groups--, a += steps.a_group, b += steps.b_group, c += steps.c_group) {
        VECTOR sums[WC_LANES_TILE_ROWS][WC_LANES_MOST_TILE_COLUMNS];
        NAME(step)(rows, columns, true, &steps, a, b, sums);
        for (const char *a_at = a, *b_at = b; a_at != a + a_length;) {
            a_at += steps.a_depth;
            b_at += steps.b_depth;
            NAME(step)(rows, columns, false, &steps, a_at, b_at, sums);
        }
        NAME(store_sums)(rows, columns, c, steps.c_column, sums);
    }
}

/* Small square matrices are the usual case, and short loops cost them most. Here the same tiles are unrolled.
 */
TARGET static inline __attribute__((always_inline)) void NAME(square)(int order, const char *a, const char *b,
                                                                      char *c, size_t groups)
{
    const size_t column = (size_t)order * VECTOR_BYTES, group = (size_t)order * column;
    const wc_lanes_steps steps = {.a_row = VECTOR_BYTES, .b_column = column};
    for (; groups > 0; groups--, a += group, b += group, c += group) {
        int j = 0;
#pragma GCC unroll 3
        for (int across = 0; across < 3; across++) {
            const int columns = wc_lanes_next_extent(order - j, HAS_FOUR_COLUMNS ? 4 : 3);
            int i = 0;
#pragma GCC unroll 2
            for (int down = 0; down < 2; down++) {
                const int rows = wc_lanes_next_extent(order - i, WC_LANES_TILE_ROWS);
                VECTOR sums[WC_LANES_TILE_ROWS][WC_LANES_MOST_TILE_COLUMNS];
#pragma GCC unroll 8
                for (int p = 0; p < order; p++)
                    NAME(step)
                (rows, columns, p == 0, &steps, a + (size_t)p * column + (size_t)i * VECTOR_BYTES,
                 b + (size_t)j * column + (size_t)p * VECTOR_BYTES, sums);
                NAME(store_sums)
                (rows, columns, c + (size_t)j * column + (size_t)i * VECTOR_BYTES, column, sums);
                i += rows;
            }
            j += columns;
        }
    }
}

#define SQUARE(order)                                                                                        \
    TARGET static void NAME(square_##order)(const char *a, const char *b, char *c, size_t groups)            \
    {                                                                                                        \
        NAME(square)(order, a, b, c, groups);                                                                \
    }
SQUARE(2)
SQUARE(3)
SQUARE(4)
SQUARE(5)
SQUARE(6)
SQUARE(7)
SQUARE(8)

#define TILE(rows, columns)                                                                                  \
    TARGET static void NAME(tile_##rows##_##columns)(const wc_lanes_steps *steps, const char *a,             \
                                                     const char *b, char *c, size_t groups)                  \
    {                                                                                                        \
        NAME(tile)(rows, columns, steps, a, b, c, groups);                                                   \
    }
#if HAS_FOUR_COLUMNS
#define TILES(rows) TILE(rows, 1) TILE(rows, 2) TILE(rows, 3) TILE(rows, 4)
#define TILE_NAMES(rows)                                                                                     \
    NAME(tile_##rows##_1), NAME(tile_##rows##_2), NAME(tile_##rows##_3), NAME(tile_##rows##_4)
#else
#define TILES(rows) TILE(rows, 1) TILE(rows, 2) TILE(rows, 3)
#define TILE_NAMES(rows) NAME(tile_##rows##_1), NAME(tile_##rows##_2), NAME(tile_##rows##_3)
#endif
TILES(1)
TILES(2)
TILES(3)
TILES(4)

TARGET static inline __attribute__((always_inline)) void NAME(move_square)(const ELEMENT *from,
                                                                           size_t from_pitch, size_t loaded,
                                                                           ELEMENT *to, size_t to_pitch,
                                                                           size_t stored)
{
    VECTOR square[LANES];
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        square[i] = i < loaded ? NAME(load)(from + i * from_pitch) : (VECTOR){0};
    NAME(transpose)(square);
#pragma GCC unroll 16
    for (size_t i = 0; i < LANES; i++)
        if (i < stored)
            NAME(store)(to + i * to_pitch, square[i]);
}

/* A matrix's last square overlaps the one before it. A matrix shorter than a vector is read and written past
 * its end, in order, wherever enough matrices follow; the rest go element by element. */
TARGET static void NAME(interleave)(size_t matrices, size_t elements, const void *strided, void *interleaved)
{
    for (size_t first = 0; first < matrices; first += LANES) {
        const ELEMENT *from = (const ELEMENT *)strided + first * elements;
        ELEMENT *to = (ELEMENT *)interleaved + first * elements;
        const size_t left = matrices - first;
        if (left >= LANES && elements >= LANES) {
            for (size_t next = 0; next < elements; next += LANES) {
                const size_t at = next + LANES <= elements ? next : elements - LANES;
                NAME(move_square)(from + at, elements, LANES, to + at * LANES, LANES, LANES);
            }
        } else if (left >= 2 * LANES) {
            NAME(move_square)(from, elements, LANES, to, LANES, elements);
        } else {
            for (size_t lane = 0; lane < LANES; lane++)
                for (size_t at = 0; at < elements; at++)
                    to[at * LANES + lane] = lane < left ? from[lane * elements + at] : 0;
        }
    }
}

TARGET static void NAME(separate)(size_t matrices, size_t elements, const void *interleaved, void *strided)
{
    for (size_t first = 0; first < matrices; first += LANES) {
        const ELEMENT *from = (const ELEMENT *)interleaved + first * elements;
        ELEMENT *to = (ELEMENT *)strided + first * elements;
        const size_t left = matrices - first;
        if (left >= LANES && elements >= LANES) {
            for (size_t next = 0; next < elements; next += LANES) {
                const size_t at = next + LANES <= elements ? next : elements - LANES;
                NAME(move_square)(from + at * LANES, LANES, LANES, to + at, elements, LANES);
            }
        } else if (left >= 2 * LANES) {
            NAME(move_square)(from, LANES, elements, to, elements, LANES);
        } else {
            for (size_t lane = 0; lane < LANES && lane < left; lane++)
                for (size_t at = 0; at < elements; at++)
                    to[lane * elements + at] = from[at * LANES + lane];
        }
    }
}

const wc_lanes_code NAME(wc_lanes) = {{{TILE_NAMES(1)}, {TILE_NAMES(2)}, {TILE_NAMES(3)}, {TILE_NAMES(4)}},
                                      {NULL, NULL, NAME(square_2), NAME(square_3), NAME(square_4),
                                       NAME(square_5), NAME(square_6), NAME(square_7), NAME(square_8)},
                                      NAME(interleave),
                                      NAME(separate)};

#undef SQUARE
#undef TILE_NAMES
#undef TILES
#undef TILE
#undef VECTOR
#undef LANES
#undef FMA
#undef ELEMENT
#undef NAME
