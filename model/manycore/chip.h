/* A many-core chip at one element type, and what its transfers and micro-kernels cost. Times are in cycles.
 */
#ifndef WC_MODEL_MANYCORE_CHIP_H
#define WC_MODEL_MANYCORE_CHIP_H

#include "model/manycore/facts.h"

static inline int64_t wc_divide_up(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t wc_round_up(int64_t value, int64_t multiple)
{
    return wc_divide_up(value, multiple) * multiple;
}

static inline int64_t wc_least(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* fmax without its call and its care for NaN: the block search is made of these. */
static inline double wc_longer(double left, double right)
{
    return left > right ? left : right;
}

enum { WC_MOST_TILE_ROWS = 8, WC_MOST_TILE_COLUMNS = 24 };
/* The micro-kernel's loop advances two pointers and branches once in this many steps of k. */
enum { WC_STEPS_PER_TRIP = 4, WC_INTEGERS_PER_TRIP = 3 };

/* A register block of C: `rows` vectors by `columns`. */
typedef struct {
    int rows, columns;
    bool splats_b; /* else B is loaded as vectors, whose lanes belong to different matrices */
} wc_tile;

/* The registers that a tile's accumulators leave, as two rings through which A and B rotate. */
typedef struct {
    int a, b;
} wc_rings;
wc_rings wc_tile_rings(const wc_pipeline *pipeline, wc_tile tile);
int wc_splat_slots(const wc_pipeline *pipeline, int element_bytes);

/* A kernel of `depth` steps takes fixed + depth x step, and `reload` more if it adds to an earlier C. */
typedef struct {
    double fixed, step, reload;
} wc_kernel_cost;
wc_kernel_cost wc_tile_cost(const wc_pipeline *pipeline, int element_bytes, wc_tile tile, bool is_scheduled);

typedef struct {
    const wc_hardware *hardware;
    const wc_manycore_facts *facts;
    wc_dtype dtype;
    int element_bytes, lanes, cores;
    double memory_bytes_per_cycle, read_start_cycles, write_start_cycles, launch_cycles;
    int most_columns[WC_MOST_TILE_ROWS + 1]; /* by rows; 0 where no tile fits the registers */
    /* By splats_b, is_scheduled, rows and columns. */
    wc_kernel_cost tile_costs[2][2][WC_MOST_TILE_ROWS + 1][WC_MOST_TILE_COLUMNS + 1];
} wc_chip;

/* Fails for a device of another class, or a type that it lacks. The device must outlive the chip. */
wc_status wc_chip_from_device(const wc_device *device, wc_dtype dtype, wc_chip *chip, wc_error *err);

/* `count` parts: the first `larger` of them have size + 1, the rest `size`. */
typedef struct {
    int64_t count, size, larger;
} wc_split;

typedef struct {
    wc_split rows, columns;
} wc_tiling;

/* The register blocking that is fastest, once scheduled, for a block of C of `vectors` by `columns`. */
wc_tiling wc_choose_tiling(const wc_chip *chip, bool splats_b, int64_t vectors, int64_t columns,
                           int64_t depth);
wc_kernel_cost wc_tiling_cost(const wc_chip *chip, const wc_tiling *tiling, bool splats_b, bool is_scheduled);

/* Equal contiguous runs. The first starts at `offset_bytes`; the others lie multiples of `pitch_bytes` on. */
typedef struct {
    int64_t run_bytes, offset_bytes, pitch_bytes;
    double count;
} wc_runs;

/* How long the runs hold main memory, if nobody else is using it. */
double wc_dma_memory_cycles(const wc_chip *chip, wc_runs runs, bool is_write);
/* How long one core's engine needs for them, after its start-up. */
double wc_dma_core_cycles(const wc_chip *chip, double bytes, bool is_write);

/* Every core of a square team receives one piece of A and one of B, by puts or by broadcasts. */
double wc_rma_cycles(const wc_chip *chip, int side, bool is_broadcast, double a_bytes, double b_bytes);
double wc_barrier_cycles(const wc_chip *chip, int side);

/* What a block needs between its form in memory and the micro-kernel's. */
typedef enum { WC_PACK_NONE, WC_PACK_PAD, WC_PACK_TRANSPOSE, WC_PACK_INTERLEAVE } wc_packing;
double wc_pack_cycles(const wc_chip *chip, wc_packing packing, double vectors);

#endif
