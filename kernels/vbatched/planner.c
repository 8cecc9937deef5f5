#include "kernels/vbatched/planner.h"

#include "base/error.h"
#include "kernels/vbatched/config.h"

enum {
    UNIT = WC_VBATCHED_UNIT,
    STORE_DEPTH = 32, /* starting a tile and storing it cost about as much as this much k */
    TILES_PER_CU = 2, /* fewer leave a compute unit idle while its one tile waits for memory */
    MOST_GRID_Y = 65535,
    LARGEST_SIZE = 1 << 30,
};

static int larger(int a, int b)
{
    return a > b ? a : b;
}

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

static int units_of(int size)
{
    return (int)(((unsigned)size + UNIT - 1) / UNIT);
}

static int depth_of(const wc_vbatched_batch *batch, const wc_vbatched_matrix *matrix)
{
    return batch->alpha == 0.0 ? 0 : matrix->k;
}

/* The slow path, which finds out what is wrong with a matrix that failed the quick test. */
static wc_status check_matrix(const wc_vbatched_batch *batch, size_t index, wc_error *err)
{
    const wc_vbatched_matrix *x = &batch->matrices[index];
    const struct {
        const char *name;
        int value, least;
    } sizes[] = {
        {"m", x->m, 0},
        {"n", x->n, 0},
        {"k", x->k, 0},
        {"lda", x->lda, batch->trans_a ? x->k : x->m},
        {"ldb", x->ldb, batch->trans_b ? x->n : x->k},
        {"ldc", x->ldc, x->m},
    };
    for (size_t i = 0; i < WC_COUNT(sizes); i++)
        if (sizes[i].value < sizes[i].least || (i < 3 && sizes[i].value >= LARGEST_SIZE))
            return wc_fail(err, WC_ERR_INPUT, "matrix %zu: %s is %d, must be %d or more%s", index,
                           sizes[i].name, sizes[i].value, sizes[i].least, i < 3 ? ", and under 2^30" : "");
    const void *const addresses[] = {x->c, x->a, x->b};
    const int used = !x->m || !x->n ? 0 : depth_of(batch, x) ? 3 : 1;
    for (int i = 0; i < used; i++)
        if (!addresses[i] || (uintptr_t)addresses[i] % batch->type)
            return wc_fail(err, WC_ERR_INPUT, "matrix %zu: %c is %p, must be an address and a multiple of %d",
                           index, "cab"[i], addresses[i], (int)batch -> type);
    return WC_OK;
}

wc_status wc_vbatched_summarise(const wc_vbatched_batch *batch, wc_vbatched_summary *summary, wc_error *err)
{
    if (batch->type != WC_VBATCHED_F16 && batch->type != WC_VBATCHED_F32 && batch->type != WC_VBATCHED_F64)
        return wc_fail(err, WC_ERR_INPUT, "type is %d, must be WC_VBATCHED_F16, _F32 or _F64",
                       (int)batch->type);
    if (batch->count && !batch->matrices)
        return wc_fail(err, WC_ERR_INPUT, "matrices is NULL, and count is %zu", batch->count);
    wc_vbatched_summary s = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const wc_vbatched_matrix *x = &batch->matrices[i];
        const uintptr_t address_bits = (uintptr_t)x->a | (uintptr_t)x->b | (uintptr_t)x->c;
        const bool suspect = (unsigned)(x->m | x->n | x->k) >= LARGEST_SIZE || x->ldc < x->m ||
                             x->lda < (batch->trans_a ? x->k : x->m) ||
                             x->ldb < (batch->trans_b ? x->n : x->k) || !x->a || !x->b || !x->c ||
                             (address_bits & (batch->type - 1));
        if (suspect && check_matrix(batch, i, err) != WC_OK)
            return WC_ERR_INPUT;
        if (!x->m || !x->n)
            continue;
        const int depth = depth_of(batch, x);
        const double cells = (double)((int64_t)units_of(x->m) * units_of(x->n));
        const double work = cells * (depth + STORE_DEPTH);
        s.matrices++;
        s.cells += cells;
        s.work += work;
        s.mean_side += work * smaller(x->m, x->n);
        s.most_m = larger(s.most_m, x->m);
        s.most_n = larger(s.most_n, x->n);
        s.most_k = larger(s.most_k, depth);
    }
    s.mean_side = s.matrices ? s.mean_side / s.work : 0.0;
    *summary = s;
    return WC_OK;
}

typedef wc_vbatched_cut cut;

static inline int log2_of(uint64_t value)
{
    return 63 - __builtin_clzll(value);
}

static inline cut cut_matrix(const wc_vbatched_schedule *s, int m, int n, int depth)
{
    const int units_m = units_of(m), units_n = units_of(n);
    const int64_t cell_work = depth + STORE_DEPTH;
    cut c = {log2_of((unsigned)s->family.tile_m / UNIT), log2_of((unsigned)s->family.tile_n / UNIT), 0, 0, 0};
    if (!(s->config.off & WC_VBATCHED_OCCUPANCY)) {
        c.shift_m = smaller(c.shift_m, log2_of(2 * (unsigned)units_m - 1));
        c.shift_n = smaller(c.shift_n, log2_of(2 * (unsigned)units_n - 1));
    }
    for (int shift = c.shift_m + c.shift_n;
         shift > 0 && (1 << shift > s->most_cells || cell_work << shift > s->most_tile_work); shift--) {
        if (c.shift_m > c.shift_n)
            c.shift_m--;
        else
            c.shift_n--;
    }
    c.tiles_m = ((units_m - 1) >> c.shift_m) + 1;
    c.tiles_n = ((units_n - 1) >> c.shift_n) + 1;
    if (!(s->config.off & WC_VBATCHED_SORT_UP)) {
        /* Four ranks to a doubling of the tile's work: a counting sort, and fine enough to shorten the tail.
         */
        const uint64_t work =
            (uint64_t)(cell_work * smaller(units_m, 1 << c.shift_m) * smaller(units_n, 1 << c.shift_n));
        const int doublings = log2_of(work), quarter = (int)(work >> (doublings - 2)) & 3;
        c.rank = larger(WC_VBATCHED_RANKS - 1 - 4 * (doublings - log2_of(STORE_DEPTH)) - quarter, 0);
    }
    return c;
}

wc_vbatched_cut wc_vbatched_cut_matrix(const wc_vbatched_schedule *schedule, int m, int n, int k)
{
    return cut_matrix(schedule, m, n, k);
}

static void count_records(const wc_vbatched_batch *batch, wc_vbatched_schedule *s)
{
    uint32_t counts[WC_VBATCHED_RANKS] = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const wc_vbatched_matrix *x = &batch->matrices[i];
        if (!x->m || !x->n)
            continue;
        const cut c = cut_matrix(s, x->m, x->n, depth_of(batch, x));
        counts[c.rank] += (uint32_t)(c.tiles_m * c.tiles_n);
    }
    for (int rank = 0; rank < WC_VBATCHED_RANKS; rank++) {
        s->first_record[rank] = (uint32_t)s->record_count;
        s->record_count += counts[rank];
    }
    s->grid[0] = (unsigned)s->record_count;
    s->grid[1] = s->grid[2] = 1;
}

wc_status wc_vbatched_begin_schedule(const wc_vbatched_batch *batch, const wc_vbatched_summary *summary,
                                     const wc_vbatched_config *config, const wc_vbatched_target *target,
                                     wc_vbatched_schedule *schedule, wc_error *err)
{
    wc_vbatched_schedule s = {.config = config ? *config : wc_vbatched_select(batch, summary, target)};
    const wc_status status = wc_vbatched_config_check(&s.config, batch, target, &s.family, err);
    if (status != WC_OK)
        return status;
    /* Short matrices never reach the later buffers, and without them more workgroups fit. */
    const int most_steps = (summary->most_k + s.family.tile_k - 1) / s.family.tile_k;
    s.lds_bytes =
        wc_vbatched_lds_bytes(s.family, batch->trans_a, batch->trans_b, smaller(s.config.stages, most_steps));
    const unsigned off = s.config.magma_style ? ~0u : s.config.off;
    const double slots = (double)target->compute_units * TILES_PER_CU;
    const double cells = summary->cells / slots, work = summary->work / slots;
    s.most_cells = off & WC_VBATCHED_OCCUPANCY || cells > 1024.0 ? 1024 : (int)cells;
    s.most_tile_work = off & WC_VBATCHED_SPLIT_DOWN || work > 1e15 ? INT64_MAX : (int64_t)work;
    s.config.off |= off & (WC_VBATCHED_EARLY_START - 1);
    *schedule = s;
    return WC_OK;
}

wc_status wc_vbatched_make_schedule(const wc_vbatched_batch *batch, const wc_vbatched_config *config,
                                    const wc_vbatched_target *target, wc_vbatched_schedule *schedule,
                                    wc_error *err)
{
    wc_vbatched_summary summary;
    wc_vbatched_schedule s;
    wc_status status = wc_vbatched_summarise(batch, &summary, err);
    if (status == WC_OK)
        status = wc_vbatched_begin_schedule(batch, &summary, config, target, &s, err);
    if (status != WC_OK)
        return status;
    if (summary.cells > (double)(1 << 26))
        return wc_fail(err, WC_ERR_INPUT, "the batch's C has %.3g blocks of 32 by 32, must be at most 2^26",
                       summary.cells);
    if (s.config.magma_style) {
        s.record_count = summary.matrices;
        s.grid[0] = (unsigned)((summary.most_m + s.family.tile_m - 1) / s.family.tile_m);
        s.grid[1] = (unsigned)((summary.most_n + s.family.tile_n - 1) / s.family.tile_n);
        s.grid[2] = (unsigned)summary.matrices;
        if (s.grid[1] > MOST_GRID_Y)
            return wc_fail(err, WC_ERR_INPUT, "n is %d, must be at most %d in the MAGMA-style scheme",
                           summary.most_n, MOST_GRID_Y * s.family.tile_n);
    } else {
        count_records(batch, &s);
    }
    *schedule = s;
    return WC_OK;
}

/* Walks one side of a matrix. Flexible tiles share its units evenly, the longer ones first. */
typedef struct {
    int units, longer_tiles;
} side;

static inline side divide_side(int size, int tiles, int shift, bool flexible)
{
    const int units = units_of(size);
    if (!flexible)
        return (side){1 << shift, 0};
    return tiles == 1 ? (side){units, 0} : (side){units / tiles, units % tiles};
}

static inline wc_vbatched_tile *write_tiles(const wc_vbatched_batch *batch, wc_vbatched_tile whole, cut c,
                                            bool flexible, wc_vbatched_tile *to)
{
    const uint64_t bytes = batch->type;
    const uint64_t a_step = batch->trans_a ? (uint64_t)whole.lda * bytes : bytes;
    const uint64_t b_step = batch->trans_b ? bytes : (uint64_t)whole.ldb * bytes;
    const side rows = divide_side(whole.m, c.tiles_m, c.shift_m, flexible);
    const side columns = divide_side(whole.n, c.tiles_n, c.shift_n, flexible);
    for (int j = 0, column = 0; j < c.tiles_n; j++) {
        const int units_n = columns.units + (j < columns.longer_tiles);
        for (int i = 0, row = 0; i < c.tiles_m; i++) {
            const int units_m = rows.units + (i < rows.longer_tiles);
            *to++ = (wc_vbatched_tile){
                whole.a + (uint64_t)row * a_step,
                whole.b + (uint64_t)column * b_step,
                whole.c + ((uint64_t)row + (uint64_t)column * (uint64_t)whole.ldc) * bytes,
                whole.lda,
                whole.ldb,
                whole.ldc,
                whole.k,
                smaller(whole.m - row, units_m * UNIT) | units_m << WC_VBATCHED_UNITS_SHIFT,
                smaller(whole.n - column, units_n * UNIT) | units_n << WC_VBATCHED_UNITS_SHIFT,
            };
            row += units_m * UNIT;
        }
        column += units_n * UNIT;
    }
    return to;
}

void wc_vbatched_write_records(const wc_vbatched_batch *batch, const wc_vbatched_schedule *schedule,
                               wc_vbatched_tile *records)
{
    /* Copies, so that the compiler knows that the stores below leave them alone. */
    const wc_vbatched_batch b = *batch;
    wc_vbatched_schedule s = *schedule;
    const bool flexible = !(s.config.off & WC_VBATCHED_FLEXIBLE);
    for (size_t i = 0; i < b.count; i++) {
        const wc_vbatched_matrix *x = &b.matrices[i];
        if (!x->m || !x->n)
            continue;
        const wc_vbatched_tile whole = {(uintptr_t)x->a,
                                        (uintptr_t)x->b,
                                        (uintptr_t)x->c,
                                        x->lda,
                                        x->ldb,
                                        x->ldc,
                                        depth_of(&b, x),
                                        x->m,
                                        x->n};
        if (s.config.magma_style) {
            *records++ = whole;
            continue;
        }
        const cut c = cut_matrix(&s, x->m, x->n, whole.k);
        const wc_vbatched_tile *end = write_tiles(&b, whole, c, flexible, records + s.first_record[c.rank]);
        s.first_record[c.rank] = (uint32_t)(end - records);
    }
}
